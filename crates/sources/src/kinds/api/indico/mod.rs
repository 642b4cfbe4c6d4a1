//! Indico: a category lists events, and an event gives its own text, its talks and their attachments.

mod calls;
mod export;
mod materials;
mod text;

use pgtrawl_model::{SourceKind, WebUrl};
use serde::{Deserialize, Serialize};

use crate::collection::{
    Api, Collection, Confirmation, Content, Draft, Endpoint, Listed, Listing, Metadata, Outcome, with,
};
use crate::kinds::address::{BadLine, web_url};
use crate::{Lead, Profile};
use export::Item;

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

impl Collection for Indico {
    type Server = ();
    /// An event's id.
    type Item = u64;
    const NAME: &str = "indico";
    const PREFIX: &str = "indico-";
    const LABEL: &str = "Indico event";
    const SOURCE: SourceKind = SourceKind::Indico;
    /// Indico answers for a deleted event as for a protected one.
    const CONFIRMATION: Confirmation = Confirmation::None;

    /// Its lines may leave out the scheme.
    fn owns(_: &str) -> bool {
        true
    }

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

    fn profile(&self) -> Profile {
        let label = if matches!(self.subject, Subject::Event(_)) { Self::LABEL } else { "Indico category" };
        Profile { leads_by: Lead::Listing, ..Profile::at(&self.url, label) }
    }

    fn endpoint(&self) -> Endpoint {
        // With this header, Indico refuses a protected file with 403 instead of leading to its login.
        let headers = &[("x-requested-with", "XMLHttpRequest")];
        Endpoint { headers, token: Some(calls::TOKEN), heeds_robots: true, ..Endpoint::at(&self.root) }
    }

    async fn list(&self, api: &mut Api<'_>, listing: &mut Listing<Self>) -> Outcome {
        match self.subject {
            Subject::Event(id) => self.event(api, id, &mut listing.content).await,
            Subject::Category(id) => {
                let ids = calls::category(api, id).await?;
                listing.items = ids.into_iter().rev().map(|id| Listed::new(self.page_of(id), id)).collect();
                Ok(())
            }
        }
    }

    async fn read(&self, api: &mut Api<'_>, (): &(), listed: &Listed<u64>, content: &mut Content) -> Outcome {
        self.event(api, listed.item, content).await
    }
}

impl Indico {
    fn page_of(&self, event: u64) -> String {
        format!("{}event/{event}/", self.root)
    }

    async fn event(&self, api: &mut Api<'_>, id: u64, content: &mut Content) -> Outcome {
        let event = calls::event(api, id).await?;
        let url = self.page_of(id);
        let base = text::of_event(id, &event);
        let files_of = |item: &Item, base: &Metadata| materials::of(&self.root, &item.title, &item.folders, base);
        content.files = files_of(&event, &base);
        let mut talks: Vec<(u64, &Item)> =
            event.contributions.iter().flatten().map(|talk| (number(talk), talk)).collect();
        // The API's own order is the database's, which an edit changes.
        talks.sort_by_key(|(number, talk)| (talk.start_date.is_none(), &talk.start_date, *number, &talk.title));
        let mut programme = Vec::new();
        for (number, talk) in talks {
            let base = with(&text::of_talk(&base, talk), [("contribution_id", &number.to_string())]);
            let slides = files_of(talk, &base);
            let has_document = slides.is_empty() && number > 0;
            programme.push((talk, has_document));
            content.files.extend(slides);
            for part in &talk.sub_contributions {
                content.files.extend(files_of(part, &text::of_talk(&base, part)));
            }
            if has_document {
                let url = format!("{url}contributions/{number}/");
                content.documents.push(draft(url, &text::talk(&event, talk), &base, "contribution", talk));
            }
        }
        for block in &event.sessions {
            let own = with(&base, [("session", &block.title)]);
            content.files.extend(materials::of(&self.root, &block.title, &block.folders, &own));
            if let Some(session) = &block.session {
                content.files.extend(files_of(session, &with(&base, [("session", &session.title)])));
            }
        }
        content.documents.insert(0, draft(url, &text::event(&event, &programme), &base, "event", &event));
        Ok(())
    }
}

/// The number in a talk's URL, or 0 if the server gave none.
fn number(talk: &Item) -> u64 {
    let in_url = || talk.url.split_once("/contributions/")?.1.trim_end_matches('/').parse().ok();
    in_url().or(talk.db_id.map(|id| id.0)).unwrap_or(0)
}

fn draft(url: String, markdown: &str, base: &Metadata, resource_type: &str, item: &Item) -> Draft {
    let metadata = with(base, [("resource_type", resource_type), ("title", &item.title)]);
    Draft::derived(url, "text/markdown", markdown, metadata)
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
