//! `search`, `ls` and `pgtrawl.search`, and the index behind them.

use pgtrawl_testkit::{Pages, Response, Sandbox, mesh, page};

use super::{Desk, article, names, rows};
use crate::sandbox;

fn found(sandbox: &Sandbox, query: &str) -> Vec<String> {
    names(&rows(sandbox, &format!("search {query}")))
}

#[test]
fn a_question_gives_a_passage_with_its_link_in_the_shell_and_in_sql() {
    let sandbox = sandbox();
    let desk = Desk::new(&sandbox);
    let link = desk.public.url("/tape#restore");
    let printed = sandbox.ok("search How do I restore from glaciers? --limit 1").stdout;
    assert!(printed.starts_with("Tape") && printed.contains(&format!("\n{link}\n")) && printed.contains("takes a day"));
    let query = "select link from pgtrawl.search('default', 'restored glaciers', max_hits => 1)";
    assert_eq!(sandbox.database().sql(query), link);
    for odd in ["';--", "a&!(b:*", "the", "\\"] {
        sandbox.ok(&format!("search {odd}")).tells("no chunk has");
    }
    sandbox.run(&format!("search {}", "a".repeat(1001))).exits(2).tells("1000 characters");
    sandbox.run("search --labels access=public tape").exits(2).tells("no flag --labels");
    sandbox.ok("search tape --label access=pubic").tells("with these labels");
    sandbox.run("search tape --limit 0").exits(2).tells("from 1 to 1000");
    sandbox.run("search tape --label staff").exits(2).tells("access=public");
}

#[test]
fn labels_apply_before_the_limit_and_other_documents_do_not_move_a_score() {
    let sandbox = sandbox();
    let desk = Desk::new(&sandbox);
    assert_eq!(found(&sandbox, "glacier --limit 1"), ["prices"]);
    let among_others = rows(&sandbox, "search glacier --limit 1 --label access=public");
    assert_eq!(names(&among_others), ["tape"]);
    assert!(found(&sandbox, "glacier --label access=public --label access=staff").is_empty());
    sandbox.ok(&format!("ingest {} --search --corpus alone", desk.public.url("/")));
    assert_eq!(rows(&sandbox, "search glacier --corpus alone")[0]["score"], among_others[0]["score"]);
}

#[test]
fn names_are_found_as_typed_and_words_by_the_documents_language() {
    let declared =
        |language, text| Response::ok("text/html; charset=utf-8", format!("<html lang={language}><p>{text}"));
    let pages = Pages::from([
        ("/", page("Home", &["/flag", "/parts", "/de", "/ja", "/ru"])),
        ("/flag", article("One", "<p>Give <code>--mem-per-cpu=4G</code> or --all, lest C++ say ERR_42.</p>")),
        ("/parts", article("Two", "<p>Each CPU has mem, per plan 42 in C. To err is human.</p>")),
        ("/de", declared("de-CH", "Die Häuser stehen am See. ÜBUNGEN helfen.")),
        ("/ja", declared("ja", "東京都で猫がAPIを使う。")),
        ("/ru", declared("ru", "Новые Книги лежат здесь.")),
    ]);
    let sandbox = sandbox();
    let site = pages.serve(0);
    sandbox.ok(&format!("ingest {} --search", site.url("/")));
    let queries = [
        ("flag", ["--mem-per-cpu", "ERR_42", "--all", "c++"].as_slice()),
        ("de", &["Haus", "übung"]),
        ("ja", &["東京はどこ", "猫", "api"]),
        ("ru", &["книга"]),
    ];
    for (name, queries) in queries {
        for query in queries {
            assert_eq!(found(&sandbox, &format!("{query} --limit 1")), [name], "{query}");
        }
    }
    assert!(found(&sandbox, "北京").is_empty());
}

#[test]
fn after_any_nights_the_index_ranks_as_a_new_one_does() {
    const WORDS: [&str; 6] = ["apple", "birch", "cedar", "daisy", "elder", "fern"];
    let sandbox = sandbox();
    let pages = mesh(11, 1);
    let site = pages.serve(0);
    let mut random = fastrand::Rng::with_seed(3);
    let ranking = |corpus: &str| {
        sandbox.database().sql(&format!(
            "select word, id, round(score::numeric, 3), labels from unnest(array['{}']) word,
                    pgtrawl.search('{corpus}', word, max_hits => 1000) order by 1, 2",
            WORDS.join("', '")
        ))
    };
    for night in 1..=6 {
        for number in (1..=10).filter(|_| night == 1 || random.u8(..3) == 0).collect::<Vec<_>>() {
            let mut words =
                || (0..random.usize(1..5)).map(|_| random.choice(WORDS).unwrap()).collect::<Vec<_>>().join(" ");
            let edition = article(&words(), &format!("<p>Page {number}</p><h2>Part</h2><p>{}</p>", words()));
            pages.set(&format!("/{number}"), if random.u8(..5) == 0 { Response::status(410) } else { edition });
        }
        sandbox.write("pgtrawl.toml", format!("sources.\"{}\".labels.era = \"{}\"", site.url("/0"), night / 5));
        sandbox.ok(&format!("ingest {} --search --allow-removals", site.url("/0")));
        if night % 2 == 0 {
            sandbox.ok(&format!("ingest {} --search --corpus new", site.url("/0")));
            assert!(!ranking("new").is_empty());
            assert_eq!(ranking("default"), ranking("new"), "night {night}");
            sandbox.ok("drop --corpus new --yes");
        }
    }
}

#[test]
fn a_document_that_goes_leaves_no_word_and_no_search_drops_the_index() {
    let sandbox = sandbox();
    let desk = Desk::new(&sandbox);
    let traces = "select (select count(*) from pgtrawl.search_postings where term = 'restor')
                       + (select count(*) from pgtrawl.search_chunks where terms like '%restor%')";
    assert_ne!(sandbox.database().count(traces), 0);
    desk.pages.set("/tape", Response::status(410));
    sandbox.ok(&desk.ingest());
    assert_eq!(found(&sandbox, "glacier"), ["prices"]);
    assert_eq!(sandbox.database().count(traces), 0);

    sandbox.ok(&format!("{} --no-search", desk.ingest()));
    sandbox.run("search glacier").exits(1).tells("--search");
    assert_eq!(sandbox.database().count("select count(*) from pgtrawl.search_postings"), 0);
    sandbox.ok(&format!("{} --search", desk.ingest()));
    assert_eq!(found(&sandbox, "glacier"), ["prices"]);
}

#[test]
fn ls_lists_by_source_and_by_label() {
    let sandbox = sandbox();
    let desk = Desk::new(&sandbox);
    assert_eq!(rows(&sandbox, "ls").len(), 4);
    assert_eq!(names(&rows(&sandbox, &format!("ls --source {},3", desk.public.origin))), ["", "long", "tape"]);
    let staff = rows(&sandbox, "ls --label access=staff");
    assert_eq!(names(&staff), ["prices"]);
    assert!(staff[0]["title"] == "Prices" && staff[0]["chunks"] == 1 && staff[0]["seed"] == desk.staff.url("/prices"));
    sandbox.run("ls --source https://example.org/").exits(2).tells(&desk.public.url("/"));
}

#[test]
fn a_read_only_database_is_searched_listed_shown_and_reported_on() {
    let sandbox = sandbox();
    let desk = Desk::new(&sandbox);
    let tape = desk.public.url("/tape");
    sandbox.ok(&format!("ingest {tape} --corpus bare"));
    let database = sandbox.database();
    database.sql(&format!("alter database {} set default_transaction_read_only = on", database.name));
    for command in ["search glacier", "ls", "report", "ls --corpus bare", "report --corpus bare"] {
        assert!(sandbox.ok(command).stdout.contains(&tape), "{command}");
    }
    for corpus in ["default", "bare"] {
        assert!(sandbox.ok(&format!("show {tape} --corpus {corpus}")).stdout.contains("takes a day"));
    }
}
