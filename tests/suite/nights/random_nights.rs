//! Random nights of edits, deletions, moves, denials, outages and new labels, with `retry` and `refresh` between them,
//! against a plain model of the corpus and of a consumer of its feed.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use fastrand::Rng;
use pgtrawl_testkit::{Pages, Response, Sandbox, Site, article, mesh};

use crate::sandbox;

const SLOTS: usize = 16;
const NIGHTS: u32 = 14;

/// The title of each document, by its path.
type Corpus = BTreeMap<String, String>;

/// A page that the home page links to as `link`, and that may have moved.
#[derive(Clone)]
struct Slot {
    link: String,
    path: String,
    title: String,
    status: u16,
}

struct World {
    sandbox: Sandbox,
    pages: Pages,
    outage: Arc<Mutex<Option<Response>>>,
    site: Site,
    steady: Site,
    slots: Vec<Slot>,
    staff_label: String,
    /// What the corpus should hold.
    model: Corpus,
    /// A consumer's copy, as "title|label" by URL.
    index: BTreeMap<String, String>,
}

impl World {
    fn new() -> Self {
        let pages = Pages::default();
        let outage = Arc::new(Mutex::new(None::<Response>));
        let own = pages.clone();
        let sick = Arc::clone(&outage);
        let site = Site::new(move |hit| {
            sick.lock().unwrap().clone().filter(|_| hit.target != "/robots.txt").unwrap_or_else(|| own.get(&hit.target))
        });
        let slot = |number| {
            let link = format!("{}/{number}", ["", "/hr"][number % 2]);
            Slot { path: link.clone(), link, title: format!("Topic {number}"), status: 200 }
        };
        let slots: Vec<Slot> = (0..SLOTS).map(slot).collect();
        pages
            .set("/", article("Home", &Vec::from_iter(slots.iter().map(|slot| slot.link.as_str()))))
            .set("/hr/", article("HR", &[]));
        let steady = mesh(2 * SLOTS, 1).serve(0);
        let staff_label = "staff".to_owned();
        Self {
            sandbox: sandbox(),
            pages,
            outage,
            site,
            steady,
            slots,
            staff_label,
            model: Corpus::new(),
            index: BTreeMap::new(),
        }
    }

    fn serve(&self) {
        for Slot { link, path, title, status } in &self.slots {
            self.pages.set(link, Response::status(301).header("location", path));
            self.pages.set(path, if *status == 200 { article(title, &[]) } else { Response::status(*status) });
        }
    }

    fn live(&self) -> Corpus {
        let slots =
            self.slots.iter().filter(|slot| slot.status == 200).map(|slot| (slot.path.clone(), slot.title.clone()));
        slots.chain([("/".into(), "Home".into()), ("/hr/".into(), "HR".into())]).collect()
    }

    fn ingest(&self) {
        let [home, hr] = ["/", "/hr/"].map(|path| self.site.url(path));
        let settings = format!(
            "sources.\"{home}\".labels.access = \"public\"\nsources.\"{hr}\".labels.access = \"{}\"",
            self.staff_label
        );
        self.sandbox.write("pgtrawl.toml", settings);
        self.serve();
        self.sandbox.ok(&format!("ingest {home} {hr} {} --text --keep-runs 2", self.steady.url("/0")));
    }

    fn edit(&mut self, at: usize, night: u32) -> Option<Slot> {
        let slot = Some(&mut self.slots[at]).filter(|slot| slot.status == 200)?;
        slot.title = format!("Topic {at} of night {night}");
        Some(slot.clone())
    }

    fn change(&mut self, random: &mut Rng, night: u32) {
        let at = random.usize(..SLOTS);
        let slot = &mut self.slots[at];
        match random.usize(..5) {
            _ if slot.status != 200 => slot.status = 200,
            0 => slot.status = 410,
            1 => slot.status = [401, 403][random.usize(..2)],
            2 => slot.path = format!("{}/{at}-{night}", ["", "/hr"][random.usize(..2)]),
            _ => drop(self.edit(at, night)),
        }
    }

    /// Returns what it did.
    fn night(&mut self, random: &mut Rng, night: u32) -> &'static str {
        if random.u8(..4) == 0 {
            self.staff_label = format!("staff{night}");
        }
        if random.u8(..3) > 0 {
            (0..random.usize(..3)).for_each(|_| self.change(random, night));
            self.ingest();
            self.model = self.live();
            return "a good night";
        }
        let login = Response::html("<form><input name=u><input type=password name=p></form>");
        let outages = [Response::status(404), Response::status(400), Response::html("<h1>Huoltokatko</h1>"), login];
        *self.outage.lock().unwrap() = Some(outages[random.usize(..outages.len())].clone());
        self.ingest();
        self.check(night, "an outage");
        let ends = random.bool();
        if ends {
            *self.outage.lock().unwrap() = None;
        }
        self.sandbox.ok(&if random.bool() { "retry".to_owned() } else { format!("refresh {}", self.steady.url("/1")) });
        *self.outage.lock().unwrap() = None;
        if ends { "a partial run after an outage" } else { "a partial run during an outage" }
    }

    /// Two pages are edited, and only one is refreshed.
    fn refresh(&mut self, random: &mut Rng, night: u32) {
        let at = random.usize(..SLOTS - 1);
        let Some(refreshed) = self.edit(at, 100 + night) else { return };
        let other = self.slots[at + 1].clone();
        self.edit(at + 1, 100 + night);
        self.serve();
        self.sandbox.ok(&format!("refresh {}", self.site.url(&refreshed.path)));
        self.model.insert(refreshed.path, refreshed.title);
        self.slots[at + 1] = other;
    }

    fn expected(&self) -> BTreeMap<String, String> {
        let label = |path: &str| if path.starts_with("/hr/") { &self.staff_label } else { "public" };
        self.model.iter().map(|(path, title)| (self.site.url(path), format!("{title}|{}", label(path)))).collect()
    }

    fn rows(&self, from: &str) -> BTreeMap<String, String> {
        let sql = format!(
            "select url, title, labels ->> 'access' from {from} where starts_with(url, '{}')",
            self.site.url("/")
        );
        let rows = self.sandbox.database().sql(&sql);
        rows.lines()
            .filter_map(|row| row.split_once('|'))
            .map(|(url, rest)| (url.to_owned(), rest.to_owned()))
            .collect()
    }

    fn check(&self, night: u32, what: &str) {
        assert_eq!(self.rows("pgtrawl.document_texts"), self.expected(), "night {night}: {what}");
    }

    fn consume(&mut self, night: u32) {
        self.index.extend(self.rows("pgtrawl.pending('default', 'index')"));
        // A delete has no title.
        self.index.retain(|_, row| !row.starts_with('|'));
        let acknowledge =
            "select pgtrawl.acknowledge('default', 'index', (select run_id from pgtrawl.documents limit 1))";
        self.sandbox.database().sql(acknowledge);
        assert_eq!(self.index, self.expected(), "the feed after night {night}");
    }
}

fn nights_follow_the_model(seed: u64) {
    let mut random = Rng::with_seed(seed);
    let mut world = World::new();
    world.ingest();
    world.model = world.live();
    for night in 1..=NIGHTS {
        let what = world.night(&mut random, night);
        world.check(night, what);
        if random.u8(..4) == 0 {
            world.refresh(&mut random, night);
            world.check(night, "a refresh");
        }
        if random.bool() || night == NIGHTS {
            world.consume(night);
        }
    }
}

#[test]
fn the_corpus_and_the_feed_follow_the_model() {
    // MODEL_SEEDS=100 tries more of them.
    let seeds = std::env::var("MODEL_SEEDS").map_or(2, |seeds| seeds.parse().unwrap());
    (0..seeds).for_each(nights_follow_the_model);
}
