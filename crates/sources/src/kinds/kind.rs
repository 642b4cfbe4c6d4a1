//! What a kind of source declares.

use std::pin::Pin;

use pgtrawl_model::{Seed, SitemapBounds, Target, WebUrl};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use crate::engine::step::Entry;
use crate::engine::visit::Visitor;
use crate::kinds::address::BadLine;
use crate::kinds::profile::Profile;

pub type KindSettings = Map<String, Value>;

/// The settings that concern only some kinds.
#[derive(Clone, Debug, Default)]
pub struct KindOptions {
    pub bounds: SitemapBounds,
    /// The pattern of the URLs of a repository's files.
    pub file_url: Option<String>,
    /// Those that the kind declares, as [`crate::Line::setting`] gave them.
    pub settings: KindSettings,
}

/// A kind of source. The implementing struct is what one line says; it is stored, so a new field needs a default.
pub(crate) trait Kind: Serialize + DeserializeOwned + Send + Sync + 'static {
    /// Stored as the target's `kind`.
    const NAME: &str;
    /// What its lines begin with.
    const PREFIX: Option<&str>;
    /// Holds in place of `--depth`.
    const DEPTH: Option<u32> = None;
    /// The fields that a source's section may set, by their stored names.
    const SETTINGS: &[&str] = &[];

    /// Whether a line with the prefix, and then this text, is of this kind.
    fn owns(_text: &str) -> bool {
        true
    }

    /// Whether a line without a prefix is of this kind.
    fn recognises(_url: &WebUrl) -> bool {
        false
    }

    /// Reads what follows the prefix.
    fn parse(text: &str) -> Result<Self, BadLine>;

    /// What follows the prefix in the line's normal form.
    fn normal_form(&self) -> String;

    fn configure(&mut self, _options: &KindOptions) {}

    fn profile(&self, seed: &Seed) -> Profile;

    /// Visits the seed, or an entry that this kind made with [`Entry::own`].
    fn visit(&self, visit: &mut Visitor, entry: Entry) -> impl Future<Output = ()> + Send;

    fn name(&self) -> String {
        format!("{}{}", Self::PREFIX.unwrap_or_default(), self.normal_form())
    }

    fn target(&self) -> Target {
        let Ok(Value::Object(fields)) = serde_json::to_value(self) else { unreachable!("a kind is a plain struct") };
        Target::new(Self::NAME, fields)
    }

    /// None if the target is of another kind, or damaged.
    fn load(target: &Target) -> Option<Self> {
        target.read().filter(|_| target.kind == Self::NAME)
    }
}

type Work<'a> = Pin<Box<dyn Future<Output = ()> + Send + 'a>>;
type NamedTarget = (String, Target);

/// A [`Kind`] without its type, so that all fit in one list.
pub(crate) struct Registration {
    pub(crate) name: &'static str,
    pub(crate) prefix: Option<&'static str>,
    pub(crate) depth: Option<u32>,
    pub(crate) settings: &'static [&'static str],
    pub(crate) owns: fn(&str) -> bool,
    pub(crate) recognises: fn(&WebUrl) -> bool,
    pub(crate) parse: fn(&str) -> Result<NamedTarget, BadLine>,
    pub(crate) configure: fn(&Target, &KindOptions) -> serde_json::Result<Target>,
    pub(crate) profile: fn(&Seed) -> Option<Profile>,
    pub(crate) visit: fn(&mut Visitor, Entry) -> Option<Work<'_>>,
}

impl Registration {
    pub(crate) const fn of<K: Kind>() -> Self {
        Self {
            name: K::NAME,
            prefix: K::PREFIX,
            depth: K::DEPTH,
            settings: K::SETTINGS,
            owns: K::owns,
            recognises: K::recognises,
            parse: |text| K::parse(text).map(|kind| (kind.name(), kind.target())),
            configure: |target, options| {
                let mut fields = target.fields();
                fields.extend(options.settings.clone());
                let mut kind: K = serde_json::from_value(Value::Object(fields))?;
                kind.configure(options);
                Ok(kind.target())
            },
            profile: |seed| Some(K::load(&seed.target)?.profile(seed)),
            visit: |visit, entry| {
                let kind = K::load(&visit.source.seed.target)?;
                Some(Box::pin(async move { kind.visit(visit, entry).await }))
            },
        }
    }
}
