//! A bucket of any store that speaks S3: the objects under a prefix, under the rules for files.

use pgtrawl_model::{Keep, SourceKind, WebUrl};
use quick_xml::Reader;
use quick_xml::events::Event;
use serde::{Deserialize, Serialize};

use crate::collection::paging::with_param;
use crate::collection::{
    Api, Collection, Confirmation, Content, Endpoint, Fault, Listed, Listing, Outcome, Root, encode, metadata,
    version_of,
};
use crate::files::{Skip, check_drive_name, check_path, escape, unescape};
use crate::kinds::address::BadLine;
use crate::{Exclusion, Lead, Profile};

const DEFAULT_REGION: &str = "us-east-1";
/// Objects of these classes must be restored before they can be read.
const ARCHIVES: [&str; 2] = ["GLACIER", "DEEP_ARCHIVE"];

#[derive(Serialize, Deserialize)]
pub(crate) struct Bucket {
    bucket: String,
    /// Empty, or with a final slash, so that `guide` does not take in `guide-old`.
    prefix: String,
    /// Without one, the bucket is Amazon's.
    endpoint: Option<Root>,
    region: Option<Region>,
    /// A variable that was meant to give one of those two, and is of no use.
    unusable_variable: Option<String>,
}

#[derive(Serialize, Deserialize)]
#[serde(try_from = "String")]
struct Region(String);

impl Collection for Bucket {
    type Server = ();
    /// Its URL holds its key.
    type Item = ();
    const NAME: &str = "s3";
    const PREFIX: &str = "s3://";
    const LABEL: &str = "bucket";
    const SETTINGS: &[&str] = &["endpoint", "region"];
    const SOURCE: SourceKind = SourceKind::S3;
    /// Pages follow each other by key, so none shifts.
    const CONFIRMATION: Confirmation = Confirmation::None;

    /// The prefix is the scheme.
    fn owns(_: &str) -> bool {
        true
    }

    fn parse(text: &str) -> Result<Self, BadLine> {
        let (bucket, prefix) = text.split_once('/').unwrap_or((text, ""));
        if !is_name(bucket) || text.contains(char::is_control) {
            return Err(BadLine::Form(
                "s3://BUCKET/PREFIX, with the keys in AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY",
            ));
        }
        let folder = unescape(prefix.trim_end_matches('*').trim_matches('/'));
        let prefix = if folder.is_empty() { String::new() } else { format!("{folder}/") };
        Ok(Self { bucket: bucket.to_owned(), prefix, endpoint: None, region: None, unusable_variable: None })
    }

    fn normal_form(&self) -> String {
        format!("{}/{}", self.bucket, escape(self.prefix.as_bytes()))
    }

    /// Every worker must call the same server, so it is stored with the run. The keys are each worker's own.
    fn configure(&mut self) {
        let unusable = &mut self.unusable_variable;
        self.endpoint =
            self.endpoint.take().or_else(|| variable(["AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL"], unusable));
        self.region = self.region.take().or_else(|| variable(["AWS_REGION", "AWS_DEFAULT_REGION"], unusable));
    }

    fn profile(&self) -> Profile {
        let profile = Profile::at(&self.endpoint().root, Self::LABEL);
        Profile { address: self.url_of(&self.prefix), leads_by: Lead::Files, ..profile }
    }

    fn endpoint(&self) -> Endpoint {
        let bucket = &self.bucket;
        let region = self.region.as_ref().map_or(DEFAULT_REGION, |region| &region.0);
        let is_host_name =
            bucket.bytes().all(|byte| byte.is_ascii_lowercase() || byte.is_ascii_digit() || byte == b'-');
        let by_path = |server: &str| WebUrl::parse(&format!("{server}{bucket}/"));
        let root = match &self.endpoint {
            Some(Root(server)) => by_path(server.as_str()),
            // Amazon's certificate covers no name with a dot in it.
            None if is_host_name => WebUrl::parse(&format!("https://{bucket}.s3.{region}.amazonaws.com/")),
            None => by_path(&format!("https://s3.{region}.amazonaws.com/")),
        };
        let root = root.or_else(|_| by_path("https://s3.amazonaws.com/")).expect("a bucket's name fits a path");
        Endpoint { headers: &[("accept", "*/*")], aws_region: Some(region.to_owned()), ..Endpoint::at(&root) }
    }

    async fn list(&self, api: &mut Api<'_>, listing: &mut Listing<Self>) -> Outcome {
        if let Some(variable) = &self.unusable_variable {
            return Err(Fault::unreadable(format!(
                "{variable} is no plain address or region; correct it, or unset it"
            )));
        }
        let first = api.url(&format!("?list-type=2&encoding-type=url&prefix={}", encode(&self.prefix)))?;
        let missing = format!("there is no bucket {} at {}; check its name", self.bucket, first.origin());
        let mut next = Some(first.clone());
        let mut objects = 0;
        let tool_folders = api.tool_folders();
        while let Some(url) = next {
            let response = api.page(url, Keep::Body).await.map_err(|fault| match fault {
                Fault::Gone(_) => fault.meaning(&missing),
                _ => fault
                    .meaning("check AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, and that they may list the bucket"),
            })?;
            let page = ObjectPage::parse(&response.body);
            let page =
                page.ok_or_else(|| Fault::unreadable("its answer is no whole list of objects; check the endpoint"))?;
            objects += page.objects.len();
            api.check_size(objects)?;
            for object in &page.objects {
                self.add(object, page.is_encoded, &tool_folders, listing);
            }
            next = page.token.map(|token| with_param(&first, "continuation-token", &token)).transpose()?;
        }
        if objects == 0 {
            return Err(Fault::unreadable(format!(
                "the bucket has no object under '{}'; check the prefix",
                self.prefix
            )));
        }
        Ok(())
    }

    async fn read(&self, api: &mut Api<'_>, (): &(), listed: &Listed<()>, content: &mut Content) -> Outcome {
        let key = unescape(&listed.url[self.url_of("").len()..]);
        let path: Vec<String> = key.split('/').map(encode).collect();
        let name = key.rsplit('/').next().unwrap_or(&key);
        let reply = api.download(&api.url(&format!("./{}", path.join("/")))?, name).await?;
        let fields = [("parent", &*self.bucket), ("path", key.strip_prefix(&self.prefix).unwrap_or(&key))];
        content.add_served(&listed.url, reply, metadata(fields));
        Ok(())
    }
}

impl Bucket {
    fn url_of(&self, key: &str) -> String {
        format!("s3://{}/{}", self.bucket, escape(key.as_bytes()))
    }

    fn add(&self, object: &Object, is_encoded: bool, tool_folders: &[String], listing: &mut Listing<Self>) {
        let key = if is_encoded { unescape(&object.key.replace('+', " ")).into_owned() } else { object.key.clone() };
        let Some(path) = key.strip_prefix(&self.prefix).filter(|_| !key.ends_with('/')) else { return };
        let url = self.url_of(&key);
        let bytes = object.size.parse().unwrap_or(1);
        let verdict = match check_path(path, bytes, tool_folders) {
            Err(Skip::Binary) => check_drive_name(path, bytes),
            verdict => verdict,
        };
        if let Err(skip) = verdict {
            listing.content.left_out.push((url, Exclusion::File(skip)));
        } else if path.split('/').any(|segment| matches!(segment, "." | "..")) {
            listing.content.flawed.push((url, "no URL can name a key with . or .. in it; rename it".to_owned()));
        } else if ARCHIVES.contains(&object.storage_class.as_str()) {
            listing.content.left_out.push((url, Exclusion::Archived));
        } else {
            // Uploading the same bytes again moves only the date.
            let version = (!object.etag.is_empty()).then(|| version_of([object.etag.clone(), object.size.clone()]));
            listing.items.push(Listed { version, ..Listed::new(url, ()) });
        }
    }
}

/// An answer to `ListObjectsV2`.
#[derive(Default)]
struct ObjectPage {
    objects: Vec<Object>,
    /// Whether the server has escaped the keys, as it was asked to.
    is_encoded: bool,
    token: Option<String>,
}

#[derive(Default)]
struct Object {
    key: String,
    etag: String,
    size: String,
    storage_class: String,
}

impl ObjectPage {
    /// None for another document, one that ends early, or one that is cut short and does not say where to go on.
    fn parse(xml: &[u8]) -> Option<Self> {
        let mut reader = Reader::from_str(str::from_utf8(xml).ok()?);
        let mut page = Self::default();
        let mut object = Object::default();
        let mut text = String::new();
        let mut is_truncated = false;
        loop {
            match reader.read_event().ok()? {
                Event::Start(_) => text.clear(),
                Event::Text(piece) => text += &piece.xml10_content(),
                Event::GeneralRef(name) => text += &htmlize::unescape(format!("&{};", name.xml10_content())),
                Event::End(element) => match (element.local_name().as_ref(), std::mem::take(&mut text)) {
                    ("Key", key) => object.key = key,
                    ("ETag", etag) => object.etag = etag,
                    ("Size", size) => object.size = size,
                    ("StorageClass", class) => object.storage_class = class,
                    ("Contents", _) => page.objects.push(std::mem::take(&mut object)),
                    ("EncodingType", encoding) => page.is_encoded = encoding == "url",
                    ("IsTruncated", value) => is_truncated = value == "true",
                    ("NextContinuationToken", token) => page.token = Some(token),
                    ("ListBucketResult", _) => break,
                    _ => {}
                },
                Event::Eof => return None,
                _ => {}
            }
        }
        page.token = page.token.filter(|token| is_truncated && !token.is_empty());
        (page.token.is_some() == is_truncated).then_some(page)
    }
}

impl TryFrom<String> for Region {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let name = text.trim();
        if is_name(name) { Ok(Self(name.to_owned())) } else { Err("it is no region's name, such as eu-west-1") }
    }
}

fn is_name(text: &str) -> bool {
    let is_plain = text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-._".contains(&byte));
    is_plain && text.len() <= 255 && text.starts_with(|first: char| first.is_ascii_alphanumeric())
}

/// The value of the first of these that is set.
fn variable<T: TryFrom<String>>(names: [&str; 2], unusable: &mut Option<String>) -> Option<T> {
    let value_of = |name| Some((name, std::env::var(name).ok().filter(|value| !value.trim().is_empty())?));
    let (name, value) = names.into_iter().find_map(value_of)?;
    T::try_from(value).inspect_err(|_| *unusable = Some(name.to_owned())).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_list_that_is_not_whole_is_no_list() {
        let objects = |xml: &str| ObjectPage::parse(xml.as_bytes()).map(|page| page.objects.len());
        let start = "<ListBucketResult><Contents><Key>a</Key></Contents>";
        assert_eq!(objects(&format!("{start}</ListBucketResult>")), Some(1));
        for broken in [start, &format!("{start}<IsTruncated>true</IsTruncated></ListBucketResult>"), "<html></html>"] {
            assert_eq!(objects(broken), None, "{broken}");
        }
    }

    #[test]
    fn amazon_is_called_by_the_buckets_host_unless_its_name_has_a_dot() {
        let root = |line| Bucket::parse(line).unwrap().endpoint().root.to_string();
        assert_eq!(root("docs/a"), "https://docs.s3.us-east-1.amazonaws.com/");
        assert_eq!(root("a.org"), "https://s3.us-east-1.amazonaws.com/a.org/");
    }
}
