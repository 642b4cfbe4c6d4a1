//! Indico: a category lists events, and an event gives its own text, its talks and their attachments.

mod api;
mod export;
mod materials;
mod text;

use pgtrawl_model::{Document, PackedBody, Seed, SourceKind, WebUrl};
use serde::{Deserialize, Serialize};

use crate::engine::visit::Visitor;
use crate::kinds::address::{BadLine, web_url};
use crate::kinds::kind::Kind;
use crate::kinds::profile::Api;
use crate::{Entry, Exclusion, Lead, Profile};
use export::Item;
use materials::Material;
use text::Metadata;

/// With this header, Indico refuses a protected file with 403 instead of leading to its login.
const API: Api = Api { token: api::TOKEN, headers: &[("x-requested-with", "XMLHttpRequest")] };

#[derive(Serialize, Deserialize)]
pub(crate) struct Indico {
    /// The server, with a final slash.
    root: WebUrl,
    /// The page of the event or the category.
    url: WebUrl,
    subject: Subject,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Subject {
    Event(u64),
    Category(u64),
}

enum Part {
    Event(u64),
    Material(Material),
}

impl Kind for Indico {
    const NAME: &str = "indico";
    const PREFIX: Option<&str> = Some("indico-");

    /// Any page of an event names the whole event.
    fn parse(text: &str) -> Result<Self, BadLine> {
        let url = web_url(text)?;
        let marks = [("/event/", "event"), ("/e/", "event"), ("/category/", "category"), ("/c/", "category")];
        let read = |(mark, word): (&str, &str)| {
            let (base, rest) = url.path().split_once(mark)?;
            let id = rest.split('/').next()?.parse().ok()?;
            let root = WebUrl::parse(&format!("{}{base}/", url.origin())).ok()?;
            let subject = if word == "event" { Subject::Event(id) } else { Subject::Category(id) };
            Some(Self { url: root.join(&format!("{word}/{id}/")).ok()?, root, subject })
        };
        marks.into_iter().find_map(read).ok_or(BadLine::Form("indico-https://host/event/ID or /category/ID"))
    }

    fn normal_form(&self) -> String {
        self.url.to_string()
    }

    fn profile(&self, _: &Seed) -> Profile {
        let label = if matches!(self.subject, Subject::Event(_)) { "Indico event" } else { "Indico category" };
        Profile { leads_by: Lead::Listing, api: Some(API), ..Profile::at(&self.url, label) }
    }

    async fn visit(&self, visit: &mut Visitor, entry: Entry) {
        match (entry.part(), &self.subject) {
            (Some((url, Part::Material(material))), _) => return materials::keep(visit, url, material).await,
            (Some((url, Part::Event(id))), _) => return self.event(visit, *id, url).await,
            (None, Subject::Event(id)) => self.event(visit, *id, &self.url).await,
            (None, Subject::Category(id)) => self.category(visit, *id).await,
        }
        visit.fail_seed_on_failure();
    }
}

impl Indico {
    async fn category(&self, visit: &mut Visitor, id: u64) {
        let mut ids = api::category(visit, &self.root, id, &self.url, None).await;
        if let Some(reason) = visit.step.failures.first().map(|failure| failure.reason.clone()) {
            // Pages shift, so one old page among new ones would leave a gap. The whole old list stands in.
            let failures = std::mem::take(&mut visit.step.failures);
            ids.append(&mut api::category(visit, &self.root, id, &self.url, Some(&reason)).await);
            visit.step.failures = failures;
        }
        for id in ids.into_iter().rev() {
            let Ok(url) = self.root.join(&format!("event/{id}/")) else { continue };
            // An include glob may be meant for the event's files, which only its visit finds.
            if visit.source.filter.excludes(url.as_str()) {
                visit.exclude(&url, Exclusion::Glob);
            } else {
                visit.step.next.push(Entry::own(url, Part::Event(id)));
            }
        }
    }

    async fn event(&self, visit: &mut Visitor, id: u64, url: &WebUrl) {
        let Some(event) = api::event(visit, &self.root, id, url).await else { return };
        let base = text::of_event(id, &event);
        let mut found = materials::of(&self.root, &event, &base);
        let mut talks: Vec<(u64, &Item)> =
            event.contributions.iter().flatten().map(|talk| (number(talk), talk)).collect();
        // The API's own order is the database's, which an edit changes.
        talks.sort_by_key(|(number, talk)| (talk.start_date.is_none(), &talk.start_date, *number, &talk.title.0));
        let (mut programme, mut pages) = (Vec::new(), Vec::new());
        for (number, talk) in talks {
            let base = text::with(&text::of_talk(&base, talk), [("contribution_id", &number.to_string())]);
            let slides = materials::of(&self.root, talk, &base);
            let page = url.join(&format!("contributions/{number}/")).ok().filter(|_| slides.is_empty() && number > 0);
            programme.push((talk, page.is_some()));
            found.extend(slides);
            for part in &talk.sub_contributions {
                found.extend(materials::of(&self.root, part, &text::of_talk(&base, part)));
            }
            pages.extend(page.map(|page| (page, talk, base)));
        }
        derive(visit, url, &text::event(&event, &programme), typed(&base, "event", &event));
        for (page, talk, base) in pages {
            derive(visit, &page, &text::talk(&event, talk), typed(&base, "contribution", talk));
        }
        for (url, material) in found {
            if admits(visit, &url) {
                visit.step.next.push(Entry::own(url, Part::Material(material)));
            }
        }
    }
}

/// The number in a talk's URL, or 0 if the server gave none.
fn number(talk: &Item) -> u64 {
    let in_url = || talk.url.0.split_once("/contributions/")?.1.trim_end_matches('/').parse().ok();
    in_url().or(talk.db_id.map(|id| id.0)).unwrap_or(0)
}

fn typed(base: &Metadata, resource_type: &str, item: &Item) -> Metadata {
    text::with(base, [("resource_type", resource_type), ("title", &item.title.0)])
}

fn admits(visit: &mut Visitor, url: &WebUrl) -> bool {
    let is_admitted = url.as_str() == visit.source.profile.address || visit.source.filter.admits(url.as_str());
    if !is_admitted {
        visit.exclude(url, Exclusion::Glob);
    }
    is_admitted
}

fn derive(visit: &mut Visitor, url: &WebUrl, markdown: &str, metadata: Metadata) {
    if admits(visit, url) {
        let (body, content_type) = (PackedBody::new(markdown.as_bytes()), "text/markdown; charset=utf-8".to_owned());
        let source = SourceKind::Indico;
        visit.step.documents.push(Document {
            url: url.to_string(),
            body: body.id,
            content_type,
            source,
            metadata,
            aliases: Vec::new(),
            labels: Default::default(),
            seed: 0,
        });
        visit.step.derived.push(body);
    }
}

#[cfg(test)]
mod tests {
    use crate::parse_line;

    #[test]
    fn any_page_of_an_event_or_a_category_names_it() {
        let name = |text: &str| parse_line(&format!("indico-{text}")).map(|line| line.unwrap().name);
        for text in ["a.org/event/12", "https://a.org/event/12/contributions/3/?view=x", "a.org/e/12"] {
            assert_eq!(name(text).unwrap(), "indico-https://a.org/event/12/", "{text}");
        }
        assert_eq!(name("a.org/indico/category/0/overview").unwrap(), "indico-https://a.org/indico/category/0/");
        assert!(name("a.org").is_err() && name("a.org/event/x").is_err());
    }
}
