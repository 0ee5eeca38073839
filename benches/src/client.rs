//! The least that speaks HTTP, because the load shares its cores with the server.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;

use serde_json::Value;

use crate::Result;
use crate::figures::PATIENCE;

pub const TOKEN: &str = "token-for-the-benchmark";

pub struct Client {
    socket: BufReader<TcpStream>,
    line: String,
    body: Vec<u8>,
}

pub fn request(method_and_path: &str, body: &str) -> String {
    format!(
        "{method_and_path} HTTP/1.1\r\nhost: bench\r\nauthorization: Bearer {TOKEN}\r\n\
         content-type: application/json\r\ncontent-length: {}\r\n\r\n{body}",
        body.len()
    )
}

impl Client {
    pub fn connect(address: &str) -> Result<Self> {
        let socket = TcpStream::connect(address)?;
        socket.set_nodelay(true)?;
        socket.set_read_timeout(Some(PATIENCE))?;
        let socket = BufReader::with_capacity(1 << 16, socket);
        Ok(Self { socket, line: String::new(), body: Vec::new() })
    }

    pub fn send(&mut self, request: &str) -> Result<()> {
        Ok(self.socket.get_mut().write_all(request.as_bytes())?)
    }

    /// The body of a reply that must be a success.
    pub fn receive(&mut self) -> Result<&[u8]> {
        let succeeded = self.next_line()?.split(' ').nth(1).is_some_and(|it| it.starts_with('2'));
        self.body.clear();
        while !self.next_line()?.is_empty() {
            if let Some(length) = self.line.strip_prefix("content-length: ") {
                self.body.resize(length.trim().parse()?, 0);
            }
        }
        self.socket.read_exact(&mut self.body)?;
        if succeeded { Ok(&self.body) } else { Err(String::from_utf8_lossy(&self.body).into()) }
    }

    pub fn call(&mut self, method_and_path: &str, body: &str) -> Result<Value> {
        self.send(&request(method_and_path, body))?;
        Ok(serde_json::from_slice(self.receive()?)?)
    }

    /// Turns the connection into the stream of firings. HTTP/1.0 has no chunks to undo.
    pub fn follow_firings(&mut self) -> Result<()> {
        self.send(
            &request("GET /v1/events/stream?filter=to:finished", "").replace("/1.1", "/1.0"),
        )?;
        self.receive().map(drop)
    }

    /// The event's JSON.
    pub fn next_firing(&mut self) -> Result<&str> {
        let mut heartbeats = 0;
        while !self.next_line()?.starts_with("data: ") {
            heartbeats += usize::from(self.line.starts_with(':'));
            if heartbeats > 8 {
                return Err("the stream brought no firing for two minutes".into());
            }
        }
        Ok(&self.line["data: ".len()..])
    }

    fn next_line(&mut self) -> Result<&str> {
        self.line.clear();
        if self.socket.read_line(&mut self.line)? == 0 {
            return Err("the server closed the connection".into());
        }
        Ok(self.line.trim_end())
    }
}

/// Keeps one request in flight on each connection, from one thread.
pub fn send_all(clients: &mut [Client], requests: &[String]) -> Result<()> {
    let width = clients.len();
    for turn in 0..requests.len() + width {
        let client = &mut clients[turn % width];
        if turn >= width {
            client.receive()?;
        }
        if let Some(request) = requests.get(turn) {
            client.send(request)?;
        }
    }
    Ok(())
}
