//! What Indico's export API says of an event. Versions differ, so nearly everything may be absent or null.

use serde::Deserialize;
use serde_json::Value;

#[derive(Deserialize)]
pub(super) struct Export<T> {
    pub(super) results: Vec<T>,
}

/// A number, which Indico writes as a string in some places.
#[derive(Clone, Copy, Deserialize)]
#[serde(try_from = "Value")]
pub(super) struct Id(pub(super) u64);

impl TryFrom<Value> for Id {
    type Error = &'static str;

    fn try_from(value: Value) -> Result<Self, Self::Error> {
        value.as_u64().or_else(|| value.as_str()?.parse().ok()).map(Self).ok_or("an id is no number")
    }
}

#[derive(Deserialize)]
pub(super) struct ListedEvent {
    pub(super) id: Id,
}

/// An event, a talk or a part of a talk, which have most fields in common.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Item {
    /// For a talk, the number in its URL. Its `id` counts within the event.
    #[serde(rename = "db_id")]
    pub(super) db_id: Option<Id>,
    pub(super) url: String,
    pub(super) title: String,
    /// HTML for an event, and Markdown for a talk.
    pub(super) description: String,
    pub(super) start_date: Option<Moment>,
    pub(super) end_date: Option<Moment>,
    /// In minutes.
    pub(super) duration: Option<f64>,
    pub(super) category: String,
    pub(super) session: String,
    pub(super) location: String,
    pub(super) room: String,
    pub(super) keywords: Vec<String>,
    pub(super) chairs: Vec<Person>,
    pub(super) speakers: Vec<Person>,
    pub(super) primaryauthors: Vec<Person>,
    pub(super) coauthors: Vec<Person>,
    /// The minutes.
    pub(super) note: Note,
    pub(super) folders: Vec<Folder>,
    /// None if the server gave no such detail.
    pub(super) contributions: Option<Vec<Item>>,
    pub(super) sub_contributions: Vec<Item>,
    /// An event's. The API gives dates in the server's.
    timezone: String,
    /// Of an event: a lecture, a meeting or a conference.
    r#type: String,
    /// The blocks of an event's timetable.
    pub(super) sessions: Vec<Block>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Block {
    pub(super) title: String,
    pub(super) folders: Vec<Folder>,
    /// What Indico shows as a block's files belongs to this.
    pub(super) session: Option<Item>,
}

impl Item {
    pub(super) fn read(mut record: Value) -> serde_json::Result<Self> {
        drop_nulls(&mut record);
        serde_json::from_value(record)
    }

    pub(super) fn has_timetable(&self) -> bool {
        !matches!(self.r#type.as_str(), "simple_event" | "lecture")
    }

    /// A date stays as it is if either zone is unknown.
    pub(super) fn use_own_time_zone(&mut self) {
        let zone = self.timezone.clone();
        self.move_to(&zone);
    }

    fn move_to(&mut self, zone: &str) {
        for moment in [&mut self.start_date, &mut self.end_date].into_iter().flatten() {
            if let Ok(moved) = moment.in_zone(zone) {
                *moment = moved;
            }
        }
        self.contributions.iter_mut().flatten().chain(&mut self.sub_contributions).for_each(|item| item.move_to(zone));
    }
}

impl Moment {
    fn in_zone(&self, zone: &str) -> Result<Self, jiff::Error> {
        let written: jiff::civil::DateTime = format!("{}T{}", self.date, self.time).parse()?;
        let moved = written.in_tz(&self.tz)?.in_tz(zone)?;
        Ok(Self { date: moved.date().to_string(), time: moved.time().to_string(), tz: zone.to_owned() })
    }
}

#[derive(Default, Deserialize, PartialEq, Eq, PartialOrd, Ord)]
#[serde(default)]
pub(super) struct Moment {
    pub(super) date: String,
    pub(super) time: String,
    pub(super) tz: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Person {
    pub(super) first_name: String,
    pub(super) last_name: String,
    #[serde(rename = "fullName")]
    pub(super) full_name: String,
    pub(super) affiliation: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Note {
    pub(super) html: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Folder {
    pub(super) attachments: Vec<Attachment>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Attachment {
    pub(super) id: Option<Id>,
    pub(super) title: String,
    /// Empty for a link.
    pub(super) filename: String,
    pub(super) content_type: String,
    pub(super) download_url: String,
    pub(super) modified_dt: Option<String>,
}

/// A null then reads as a field that is absent.
fn drop_nulls(value: &mut Value) {
    match value {
        Value::Array(values) => values.iter_mut().for_each(drop_nulls),
        Value::Object(fields) => {
            fields.retain(|_, value| !value.is_null());
            fields.values_mut().for_each(drop_nulls);
        }
        _ => {}
    }
}
