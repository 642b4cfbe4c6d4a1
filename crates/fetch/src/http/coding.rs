//! Undoes content codings as a body streams in, so that limits bind what it unpacks to.
//!
//! reqwest's own decoding fails on what browsers accept: bare deflate, several gzip members, and codings in layers.

use std::io;
use std::pin::Pin;

use async_compression::tokio::bufread::{BrotliDecoder, DeflateDecoder, GzipDecoder, ZlibDecoder, ZstdDecoder};
use bytes::{Bytes, BytesMut};
use futures_util::stream::{self, BoxStream};
use futures_util::{StreamExt, TryStreamExt};
use reqwest::header::{CONTENT_ENCODING, CONTENT_LENGTH, HeaderMap};
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncReadExt};
use tokio_util::io::StreamReader;

pub(super) const ACCEPTED: &str = "zstd,gzip,deflate,br";
/// As in curl. Each layer has buffers of its own.
const MAX_LAYERS: usize = 5;
const CHUNK_BYTES: usize = 32 << 10;
const GZIP_MAGIC: u8 = 0x1f;

pub(super) type Chunks = BoxStream<'static, io::Result<Bytes>>;
type Input = StreamReader<Chunks, Bytes>;

#[derive(Clone, Copy)]
enum Coding {
    Gzip,
    Deflate,
    Brotli,
    Zstd,
}

enum Decoder {
    Gzip(Box<GzipDecoder<Input>>),
    Other(Pin<Box<dyn AsyncRead + Send>>),
}

/// The body as it was before its codings, whose headers are removed. A coding that is unknown is ignored, as in a browser.
pub(super) fn decode(headers: &mut HeaderMap, chunks: Chunks) -> Chunks {
    let names = headers.get_all(CONTENT_ENCODING).iter().flat_map(|value| value.as_bytes().split(|byte| *byte == b','));
    let codings: Vec<Coding> = names.filter_map(Coding::named).collect();
    if codings.is_empty() {
        return chunks;
    } else if codings.len() > MAX_LAYERS {
        return stream::iter([Err(io::Error::other(format!("it is compressed more than {MAX_LAYERS} times")))]).boxed();
    }
    headers.remove(CONTENT_ENCODING);
    headers.remove(CONTENT_LENGTH);
    codings.into_iter().rev().fold(chunks, |chunks, coding| {
        stream::once(coding.decoder(StreamReader::new(chunks)))
            .map_ok(|decoder| stream::try_unfold(decoder, next_chunk))
            .try_flatten()
            .boxed()
    })
}

impl Coding {
    fn named(name: &[u8]) -> Option<Self> {
        match name.trim_ascii().to_ascii_lowercase().as_slice() {
            b"gzip" | b"x-gzip" => Some(Self::Gzip),
            b"deflate" => Some(Self::Deflate),
            b"br" => Some(Self::Brotli),
            b"zstd" => Some(Self::Zstd),
            _ => None,
        }
    }

    async fn decoder(self, mut input: Input) -> io::Result<Decoder> {
        let Some(&first) = input.fill_buf().await?.first() else { return Ok(Decoder::Other(Box::pin(input))) };
        Ok(Decoder::Other(match self {
            Self::Gzip => return Ok(Decoder::Gzip(Box::new(GzipDecoder::new(input)))),
            // Some servers leave out the zlib header that the standard asks for.
            Self::Deflate if first & 0x8f == 0x08 => Box::pin(ZlibDecoder::new(input)),
            Self::Deflate => Box::pin(DeflateDecoder::new(input)),
            Self::Brotli => Box::pin(BrotliDecoder::new(input)),
            Self::Zstd => {
                let mut decoder = ZstdDecoder::new(input);
                decoder.multiple_members(true);
                Box::pin(decoder)
            }
        }))
    }
}

async fn next_chunk(mut decoder: Decoder) -> io::Result<Option<(Bytes, Decoder)>> {
    let mut chunk = BytesMut::with_capacity(CHUNK_BYTES);
    loop {
        let length = match &mut decoder {
            Decoder::Gzip(gzip) => gzip.read_buf(&mut chunk).await?,
            Decoder::Other(other) => other.read_buf(&mut chunk).await?,
        };
        if length > 0 {
            return Ok(Some((chunk.freeze(), decoder)));
        }
        // Another member may follow. Anything else is what a script printed after its page.
        let Decoder::Gzip(gzip) = decoder else { return Ok(None) };
        let mut input = gzip.into_inner();
        if input.fill_buf().await?.first() != Some(&GZIP_MAGIC) {
            return Ok(None);
        }
        decoder = Decoder::Gzip(Box::new(GzipDecoder::new(input)));
    }
}
