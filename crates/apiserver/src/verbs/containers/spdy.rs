//! Streams over SPDY/3.1, where the client opens each. Kubernetes uses no flow control.

use std::collections::HashMap;

use bytes::Bytes;
use shakedown_objects::{Map, Value};
use tokio::io::{AsyncReadExt, AsyncWriteExt, DuplexStream, ReadHalf, WriteHalf};
use tokio::sync::mpsc;
use zlib_rs::{Deflate, DeflateFlush, Inflate, InflateError, InflateFlush};

use super::streams::{self, Piece, Stream, WAITING_PIECES};

// A frame starts with a stream's number if it holds data, or else with one of these.
const SYN_STREAM: u32 = 0x8003_0001;
const SYN_REPLY: u32 = 0x8003_0002;
const RESET: u32 = 0x8003_0003;
const PING: u32 = 0x8003_0006;
const GO_AWAY: u32 = 0x8003_0007;

const FIN: u8 = 1;
const MAX_HEADER_BYTES: usize = 4096;
const WINDOW_BITS: u8 = 15;

/// The protocol's dictionary for compressing headers is these words, each after its length, and then the text.
const DICTIONARY_WORDS: &str = "\
    options,head,post,put,delete,trace,accept,accept-charset,accept-encoding,accept-language,\
    accept-ranges,age,allow,authorization,cache-control,connection,content-base,content-encoding,\
    content-language,content-length,content-location,content-md5,content-range,content-type,date,etag,\
    expect,expires,from,host,if-match,if-modified-since,if-none-match,if-range,if-unmodified-since,\
    last-modified,location,max-forwards,pragma,proxy-authenticate,proxy-authorization,range,referer,\
    retry-after,server,te,trailer,transfer-encoding,upgrade,user-agent,vary,via,warning,www-authenticate\
    ,method,get,status,200 OK,version,HTTP/1.1,url,public,set-cookie,keep-alive,origin";
const DICTIONARY_TEXT: &str = "\
    100101201202205206300302303304305306307402405406407408409410411412413414415416417502504505203 Non-Au\
    thoritative Information204 No Content301 Moved Permanently400 Bad Request401 Unauthorized403 Forbidd\
    en404 Not Found500 Internal Server Error501 Not Implemented503 Service UnavailableJan Feb Mar Apr Ma\
    y Jun Jul Aug Sept Oct Nov Dec 00:00:00 Mon, Tue, Wed, Thu, Fri, Sat, Sun, GMTchunked,text/html,imag\
    e/png,image/jpg,image/gif,application/xml,application/xhtml+xml,text/plain,text/javascript,publicpri\
    vatemax-age=gzip,deflate,sdchcharset=utf-8charset=iso-8859-1,utf-,*,enq=0.";

fn dictionary() -> Vec<u8> {
    let counted = |word: &'static str| (word.len() as u32).to_be_bytes().into_iter().chain(word.bytes());
    DICTIONARY_WORDS.split(',').flat_map(counted).chain(DICTIONARY_TEXT.bytes()).collect()
}

/// Gives each stream that the client opens, with its headers in lower case, and what serves them.
pub(super) fn open(
    pipe: DuplexStream,
) -> (mpsc::UnboundedReceiver<(Value, Stream)>, impl Future<Output = ()>) {
    let ((announce, opened), (outgoing, pieces)) = (mpsc::unbounded_channel(), mpsc::channel(WAITING_PIECES));
    let (reader, writer) = tokio::io::split(pipe);
    // Hanging up on unread input would reset the connection, and the client could lose the output.
    (opened, streams::during(read(reader, outgoing, announce), write(writer, pieces)))
}

async fn read(
    mut pipe: ReadHalf<DuplexStream>,
    outgoing: mpsc::Sender<Piece>,
    announce: mpsc::UnboundedSender<(Value, Stream)>,
) -> Option<()> {
    let (mut compression, mut feeds) = (Headers::new(), HashMap::new());
    loop {
        let (kind, flags_and_length) = (pipe.read_u32().await.ok()?, pipe.read_u32().await.ok()?);
        let mut body = Vec::new();
        (&mut pipe).take((flags_and_length & 0x00ff_ffff).into()).read_to_end(&mut body).await.ok()?;
        match kind {
            SYN_STREAM => {
                let (number, headers, reply) = compression.accept(&body)?;
                let (stream, feed) = streams::open(number, &outgoing);
                feeds.insert(number, feed);
                outgoing.send((SYN_REPLY, Some(reply.into()))).await.ok()?;
                let _ = announce.send((headers, stream));
            }
            PING => outgoing.send((PING, Some(body.into()))).await.ok()?,
            RESET => drop(feeds.remove(&u32::from_be_bytes(*body.first_chunk()?))),
            GO_AWAY => return Some(()),
            number => {
                if let Some(feed) = feeds.get(&number) {
                    let _ = feed.send(body.into()).await;
                }
                if (flags_and_length >> 24) as u8 & FIN != 0 {
                    feeds.remove(&number);
                }
            }
        }
    }
}

async fn write(mut pipe: WriteHalf<DuplexStream>, mut pieces: mpsc::Receiver<Piece>) -> Option<()> {
    loop {
        let (kind, body) = pieces.recv().await?;
        let (flags, body) = body.map_or((FIN, Bytes::new()), |body| (0, body));
        let length = (body.len() as u32).to_be_bytes();
        pipe.write_all(&[&kind.to_be_bytes(), &[flags][..], &length[1..], &body].concat()).await.ok()?;
    }
}

/// In each direction, all the headers of a connection are one zlib stream.
struct Headers {
    incoming: Inflate,
    outgoing: Deflate,
}

impl Headers {
    fn new() -> Self {
        let mut outgoing = Deflate::new(1, true, WINDOW_BITS);
        outgoing.set_dictionary(&dictionary()).expect("a new stream takes a dictionary");
        Headers { incoming: Inflate::new(true, WINDOW_BITS), outgoing }
    }

    /// The stream that a `SYN_STREAM` opens, its headers, and the body of the reply. `None` if it is malformed.
    fn accept(&mut self, opening: &[u8]) -> Option<(u32, Value, Vec<u8>)> {
        let stream = u32::from_be_bytes(*opening.first_chunk()?) & 0x7fff_ffff;
        let headers = parse(&self.inflate(opening.get(10..)?)?)?;
        let (no_headers, mut packed, before) = ([0; 4], [0; 64], self.outgoing.total_out());
        self.outgoing.compress(&no_headers, &mut packed, DeflateFlush::SyncFlush).ok()?;
        let packed = &packed[..(self.outgoing.total_out() - before) as usize];
        Some((stream, headers, [&stream.to_be_bytes(), packed].concat()))
    }

    fn inflate(&mut self, packed: &[u8]) -> Option<Vec<u8>> {
        const ZLIB_HEADER_BYTES: usize = 6;
        let (mut plain, before) = (vec![0; MAX_HEADER_BYTES], self.incoming.total_out());
        let mut outcome = self.incoming.decompress(packed, &mut plain, InflateFlush::SyncFlush);
        if let Err(InflateError::NeedDict { .. }) = outcome {
            self.incoming.set_dictionary(&dictionary()).ok()?;
            outcome = self.incoming.decompress(
                packed.get(ZLIB_HEADER_BYTES..)?,
                &mut plain,
                InflateFlush::SyncFlush,
            );
        }
        plain.truncate((self.incoming.total_out() - before) as usize);
        (outcome.is_ok() && plain.len() < MAX_HEADER_BYTES).then_some(plain)
    }
}

/// A block of headers is their number, and then each name and value after its length.
fn parse(headers: &[u8]) -> Option<Value> {
    let (count, mut rest) = headers.split_first_chunk()?;
    let mut next = || {
        let (length, after) = rest.split_first_chunk()?;
        let text;
        (text, rest) = after.split_at_checked(u32::from_be_bytes(*length) as usize)?;
        Some(String::from_utf8_lossy(text).to_lowercase())
    };
    let pairs = (0..u32::from_be_bytes(*count)).map(|_| next().zip(next()));
    pairs.collect::<Option<Map>>().map(Value::from)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_reply_names_the_protocols_dictionary_and_can_be_read_with_it() {
        let stored = b"\x78\x01\0\x1b\0\xe4\xff\0\0\0\x01\0\0\0\x0astreamtype\0\0\0\x05error";
        let opening = [&[0, 0, 0, 7, 0, 0, 0, 0, 0, 0], &stored[..]].concat();
        let (stream, headers, reply) = Headers::new().accept(&opening).unwrap();
        assert!(stream == 7 && headers["streamtype"] == "error");
        assert_eq!(reply[6..10], [0xe3, 0xc6, 0xa7, 0xc2]);
        assert_eq!(Headers::new().inflate(&reply[4..]), Some(vec![0; 4]));
        assert!((0..opening.len()).all(|cut| Headers::new().accept(&opening[..cut]).is_none()));
    }
}
