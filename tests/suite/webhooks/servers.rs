//! Receivers and proxies on loopback.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::sync::{Arc, Mutex};

use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::{ServerConfig, ServerConnection, StreamOwned};

pub const AUTHORITY: &str = include_str!("../../fixtures/tls/authority.pem");
/// On loopback, yet not one of the names that always go direct.
pub const ELSEWHERE: &str = "127.0.0.2";

/// What a server was asked, one entry for each request.
#[derive(Clone, Default)]
pub struct Log(Arc<Mutex<Vec<String>>>);

impl Log {
    pub fn push(&self, entry: String) {
        self.0.lock().unwrap().push(entry);
    }

    pub fn entries(&self) -> Vec<String> {
        self.0.lock().unwrap().clone()
    }
}

pub struct Server {
    pub address: SocketAddr,
    pub log: Log,
}

impl Server {
    /// Talks to each connection on a thread of its own.
    pub fn start(
        host: &str,
        talk: impl Fn(TcpStream, &Log) -> io::Result<()> + Clone + Send + 'static,
    ) -> Self {
        let listener = TcpListener::bind((host, 0)).unwrap();
        let server = Self { address: listener.local_addr().unwrap(), log: Log::default() };
        let log = server.log.clone();
        std::thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let (talk, log) = (talk.clone(), log.clone());
                std::thread::spawn(move || talk(stream, &log));
            }
        });
        server
    }

    pub fn receiver() -> Self {
        Self::start(ELSEWHERE, |stream, log| answer(stream, |head| log.push(head)))
    }

    /// Logs each request with its body, on an address that no proxy is asked for.
    pub fn recorder() -> Self {
        Self::start("127.0.0.1", |stream, log| {
            let mut stream = BufReader::new(stream);
            loop {
                let (head, body) = read_request(&mut stream)?;
                log.push(head + &body);
                stream.get_mut().write_all(b"HTTP/1.1 200 OK\r\ncontent-length: 0\r\n\r\n")?;
            }
        })
    }

    /// Its certificate is from [`AUTHORITY`].
    pub fn tls_receiver() -> Self {
        let chain =
            CertificateDer::from_pem_slice(include_bytes!("../../fixtures/tls/receiver.pem"));
        let key = PrivateKeyDer::from_pem_slice(include_bytes!("../../fixtures/tls/receiver.key"));
        #[allow(deprecated, reason = "it picks the one provider that is built in")]
        let config = ServerConfig::builder().with_no_client_auth();
        let config = Arc::new(config.with_single_cert(vec![chain.unwrap()], key.unwrap()).unwrap());
        Self::start(ELSEWHERE, move |stream, log| {
            let session = ServerConnection::new(config.clone()).unwrap();
            answer(StreamOwned::new(session, stream), |head| log.push(head))
        })
    }

    /// An HTTP proxy that leads to `receiver` alone.
    pub fn proxy(receiver: SocketAddr) -> Self {
        Self::start(ELSEWHERE, move |mut stream, log| {
            let head = read_head(&mut BufReader::with_capacity(1, &stream))?;
            log.push(head.clone());
            let mut onward = TcpStream::connect(receiver)?;
            if head.starts_with("CONNECT") {
                stream.write_all(b"HTTP/1.1 200 OK\r\n\r\n")?;
            } else {
                onward.write_all(head.as_bytes())?;
            }
            relay(stream, onward)
        })
    }

    /// A SOCKS5 proxy that leads to `receiver` alone, and logs the IPv4 address asked for.
    pub fn socks_proxy(receiver: SocketAddr) -> Self {
        Self::start(ELSEWHERE, move |mut stream, log| {
            stream.read_exact(&mut [0; 3])?;
            stream.write_all(&[5, 0])?;
            let mut request = [0; 10];
            stream.read_exact(&mut request)?;
            let [.., a, b, c, d, high, low] = request;
            log.push(SocketAddr::from(([a, b, c, d], u16::from_be_bytes([high, low]))).to_string());
            stream.write_all(&[5, 0, 0, 1, 0, 0, 0, 0, 0, 0])?;
            relay(stream, TcpStream::connect(receiver)?)
        })
    }
}

fn read_head(stream: &mut impl BufRead) -> io::Result<String> {
    let mut head = String::new();
    while !head.ends_with("\r\n\r\n") {
        if stream.read_line(&mut head)? == 0 {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
    }
    Ok(head)
}

fn read_request(stream: &mut impl BufRead) -> io::Result<(String, String)> {
    let head = read_head(stream)?;
    let length = head.lines().find_map(|line| line.strip_prefix("content-length: ")).unwrap();
    let mut body = vec![0; length.parse().unwrap()];
    stream.read_exact(&mut body)?;
    Ok((head, String::from_utf8(body).unwrap()))
}

/// Answers each request with its own head, once `on_request` has returned.
pub fn answer(stream: impl Read + Write, on_request: impl Fn(String)) -> io::Result<()> {
    let mut stream = BufReader::new(stream);
    loop {
        let (head, _) = read_request(&mut stream)?;
        let reply = format!("HTTP/1.1 200 OK\r\ncontent-length: {}\r\n\r\n{head}", head.len());
        on_request(head);
        stream.get_mut().write_all(reply.as_bytes())?;
    }
}

fn relay(mut near: TcpStream, mut far: TcpStream) -> io::Result<()> {
    let mut from = near.try_clone()?;
    let mut to = far.try_clone()?;
    std::thread::spawn(move || io::copy(&mut from, &mut to));
    io::copy(&mut far, &mut near).map(drop)
}
