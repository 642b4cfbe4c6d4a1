"""three_nights.py PGTRAWL POSTGRES_BIN: fills the index, kills it on the second night, and catches up on the third."""

import os
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import psycopg

PGTRAWL, POSTGRES = (Path(argument).resolve() for argument in sys.argv[1:])
INDEX = [sys.executable, str(Path(__file__).resolve().parents[1] / "index.py")]
PAGES = {
    "/help/": {
        "printing": "The printer on the second floor takes your badge.",
        "wifi": "Guests join the network Lobby.",
    },
    "/help/leave": {"booking": "Book your holiday one week ahead, in the staff portal."},
    "/help/parking": {"bikes": "Bicycles go in the shed behind the canteen."},
    "/pay/": {"bonus": "The yearly bonus is paid in March, and is a tenth of the salary."},
}


class Site(BaseHTTPRequestHandler):
    def do_GET(self):
        sections = PAGES.get(self.path, {}).items()
        links = "".join(f"<a href={path}>{path}</a> " for path in PAGES if path.startswith(self.path))
        content = "".join(f"<h2 id={name}>{name.title()}</h2><p>{text}</p>" for name, text in sections)
        self.send_response(200 if sections else 404)
        self.send_header("Content-Type", "text/html")
        self.end_headers()
        self.wfile.write(f"<nav>{links}</nav><main><h1>Handbook</h1>{content}</main>".encode())

    def log_message(self, *_):
        pass


@contextmanager
def postgres(folder):
    folder.chmod(0o777)
    owner = {"user": "nobody"} if os.geteuid() == 0 else {}

    def run(program, *arguments):
        subprocess.run(
            [POSTGRES / program, "-D", "data", *arguments], cwd=folder, check=True, stdout=subprocess.DEVNULL, **owner
        )

    run("initdb", "--username=postgres", "--auth=trust", "--encoding=UTF8", "--no-locale", "--no-sync")
    run("pg_ctl", "start", "--log=log", f"--options=-k {folder} -h '' -F")
    try:
        yield f"postgresql://postgres@/postgres?host={folder}"
    finally:
        run("pg_ctl", "stop", "--mode=immediate")


def output(*command):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, timeout=300).stdout


def ingest(origin, pay_access):
    access = {"help": "staff", "pay": pay_access}
    sections = (f'[sources."{origin}/{path}/"]\nlabels = {{ access = "{group}" }}\n' for path, group in access.items())
    Path("pgtrawl.toml").write_text("".join(sections))
    output(PGTRAWL, "ingest", f"{origin}/help/", f"{origin}/pay/", "--search", "--chunk-tokens", "256")


def links(access, question):
    return [line for line in output(*INDEX, access, question).splitlines() if line.startswith("http://")]


def rows(db, table):
    return sorted(db.execute(f"select id, link, text, labels::text from {table}"))


def crash_before_acknowledging(db):
    waiting = "select from pg_locks where not granted and relation = 'pgtrawl.positions'::regclass"
    with db.transaction():
        db.execute("lock table pgtrawl.positions in share mode")
        with subprocess.Popen(INDEX) as index:
            while not db.execute(waiting).rowcount:
                assert index.poll() is None, "the index ended before it could be killed"
                time.sleep(0.05)
            index.kill()


def three_nights(db, origin):
    ingest(origin, "managers")
    assert output(*INDEX) == "5 changes, 5 embedded\n"
    first = rows(db, "passages")
    assert first == rows(db, "pgtrawl.chunks")
    assert links("staff", "How do I ask for a vacation?")[0] == f"{origin}/help/leave#booking"
    assert f"{origin}/pay/#bonus" not in links("staff", "When do I get my bonus?")

    PAGES["/help/"]["wifi"] = "Visitors get a password for the wireless network at the front desk."
    del PAGES["/help/parking"]
    ingest(origin, "managers")
    crash_before_acknowledging(db)
    assert rows(db, "passages") == first != rows(db, "pgtrawl.chunks")

    PAGES["/help/holidays"] = PAGES.pop("/help/leave")
    ingest(origin, "staff")
    assert output(*INDEX) == "6 changes, 0 embedded\n", "the killed run's vector stayed, and a moved page keeps its own"
    assert db.execute("select from embeddings").rowcount == 4
    assert rows(db, "passages") == rows(db, "pgtrawl.chunks")
    assert links("staff", "When do I get my bonus?")[0] == f"{origin}/pay/#bonus"
    assert output(*INDEX) == "0 changes, 0 embedded\n"


def main():
    site = ThreadingHTTPServer(("127.0.0.1", 0), Site)
    threading.Thread(target=site.serve_forever, daemon=True).start()
    with tempfile.TemporaryDirectory() as folder, postgres(Path(folder)) as url:
        os.chdir(folder)
        os.environ["DATABASE_URL"] = url
        with psycopg.connect(url, autocommit=True) as db:
            three_nights(db, f"http://127.0.0.1:{site.server_port}")
    print("The index equals the corpus after three nights and a crash.")


if __name__ == "__main__":
    main()
