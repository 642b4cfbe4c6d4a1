//! Makes a kind of source of a collection.

use pgtrawl_model::{Labels, Seed};
use serde::{Deserialize, Serialize};

use super::settings::RestrictedLabels;
use super::{Collection, item, survey};
use crate::engine::visit::Visitor;
use crate::kinds::address::BadLine;
use crate::kinds::kind::{Kind, KindOptions};
use crate::{Entry, Profile};

/// A collection with the setting that this module applies for it.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) struct Configured<C> {
    #[serde(flatten)]
    pub(super) kind: C,
    #[serde(skip_serializing_if = "Option::is_none")]
    restricted_labels: Option<RestrictedLabels>,
}

impl<C> Configured<C> {
    /// Without them, what is restricted is left out.
    pub(super) fn restricted_labels(&self) -> Option<&Labels> {
        self.restricted_labels.as_ref().map(|labels| &labels.0)
    }
}

impl<C: Collection> Kind for Configured<C> {
    const NAME: &'static str = C::NAME;
    const PREFIX: Option<&'static str> = Some(C::PREFIX);
    const SETTINGS: &'static [&'static str] = C::SETTINGS;

    fn owns(text: &str) -> bool {
        C::owns(text)
    }

    fn parse(text: &str) -> Result<Self, BadLine> {
        Ok(Self { kind: C::parse(text)?, restricted_labels: None })
    }

    fn normal_form(&self) -> String {
        self.kind.normal_form()
    }

    fn configure(&mut self, _: &KindOptions) {
        self.kind.configure();
    }

    fn profile(&self, _: &Seed) -> Profile {
        Profile { restricted_labels: self.restricted_labels().cloned(), ..self.kind.profile() }
    }

    async fn visit(&self, visit: &mut Visitor, entry: Entry) {
        match entry.named_part::<item::Task<C>>() {
            Some(task) => task.visit(self, visit).await,
            None => survey::survey(self, visit).await,
        }
    }
}
