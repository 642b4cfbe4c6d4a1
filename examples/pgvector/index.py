"""`index.py` brings a pgvector table in step with a corpus, and `index.py LABEL QUESTION` searches it."""

import os
import sys

import psycopg
from huggingface_hub import hf_hub_download
from onnxruntime import InferenceSession, SessionOptions
from tokenizers import Tokenizer

MODEL, CORPUS, CONSUMER = "Xenova/all-MiniLM-L6-v2", "default", "pgvector"
TABLE = "passages (id text primary key, link text, text text, labels jsonb, embedding vector(384))"
options = SessionOptions()
options.add_session_config_entry("session.intra_op.allow_spinning", "0")  # Postgres may need the other cores.
model = InferenceSession(hf_hub_download(MODEL, "onnx/model.onnx"), options)
tokenizer = Tokenizer.from_file(hf_hub_download(MODEL, "tokenizer.json"))
tokenizer.no_padding()
tokenizer.enable_truncation(256)


def embed(text: str) -> list[float]:
    tokens = tokenizer.encode(text)
    inputs = {"input_ids": tokens.ids, "attention_mask": tokens.attention_mask, "token_type_ids": tokens.type_ids}
    return list(model.run(None, {name: [row] for name, row in inputs.items()})[0][0].mean(axis=0).tolist())


def sync(db: psycopg.Connection) -> None:
    db.execute(f"create extension if not exists vector; create table if not exists {TABLE}")
    db.execute("lock table passages in exclusive mode")  # One sync at a time. Searches go on.
    pending = "select op, id, link, text, labels::text, run_id from pgtrawl.pending_chunks(%s, %s)"
    changes = db.execute(pending, [CORPUS, CONSUMER]).fetchall()
    update = "update passages set link = %s, labels = %s where id = %s"  # An id that stays has the same text.
    for op, key, link, text, labels, _ in changes:
        if op == "delete":
            db.execute("delete from passages where id = %s", [key])
        elif not db.execute(update, [link, labels, key]).rowcount:
            db.execute(
                "insert into passages values (%s, %s, %s, %s, %s::real[])", [key, link, text, labels, embed(text)]
            )
    if changes:
        db.execute("select pgtrawl.acknowledge(%s, %s, %s)", [CORPUS, CONSUMER, changes[0][-1]])
    print(f"{len(changes)} changes")


def ask(db: psycopg.Connection, access: str, question: str) -> None:
    nearest = "select link, text from passages where labels->>'access' = %s order by embedding <=> %s::vector limit 3"
    for link, text in db.execute(nearest, [access, embed(question)]):
        print(f"{link}\n{text}\n")


if __name__ == "__main__":
    # One transaction: after a crash, neither the table nor the position in the feed has moved.
    with psycopg.connect(os.environ["DATABASE_URL"]) as connection:
        ask(connection, *sys.argv[1:]) if sys.argv[1:] else sync(connection)
