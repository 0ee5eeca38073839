//! Accepts connections, keeps them within the limits, checks tokens, and stops cleanly.

use std::convert::Infallible;
use std::net::Ipv4Addr;
use std::pin::pin;
use std::sync::Arc;
use std::time::{Duration, Instant};

use axum::Router;
use axum::http::{Request, StatusCode};
use axum::response::{IntoResponse, Response};
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::{Service as _, service_fn};
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use tokio::io::AsyncWriteExt;
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::{Semaphore, watch};
use tokio::time::{sleep, timeout};

use super::app::{App, AppState};
use super::metrics::Metrics;
use super::problem::{PROBLEM_TYPE, Problem};
use super::tokens::{Tokens, needs_token, token_file};
use super::{limits, routes};
use crate::config::Config;
use crate::model::EventId;
use crate::service::{Engine, Service, StoryPlayer};
use crate::text::excerpt;
use crate::{Error, Result, text};

/// How long a closing connection is still read from.
const LINGER: Duration = Duration::from_secs(2);
/// The pause after a failure to accept, which would otherwise repeat at once.
const ACCEPT_PAUSE: Duration = Duration::from_millis(100);

/// The API on a socket. It needs tokio's multi-thread runtime, on which one worker is enough.
pub struct Server {
    app: App,
    routes: TowerToHyperService<Router>,
    /// Each open connection holds one permit.
    slots: Arc<Semaphore>,
}

/// Opens the socket. `address` is `HOST:PORT`, or a port on loopback.
pub async fn bind(address: &str) -> Result<TcpListener> {
    let listener = match address.trim_start_matches(':').parse::<u16>() {
        Ok(port) => TcpListener::bind((Ipv4Addr::LOCALHOST, port)).await,
        Err(_) => TcpListener::bind(address).await,
    };
    listener.map_err(|error| {
        let address = excerpt(address);
        Error::unavailable(text!(
            "Cannot listen on {address}: {error}. Give --listen a free address, such as 127.0.0.1:8080.",
            "{address} lässt sich nicht öffnen: {error}. Geben Sie bei --listen eine freie Adresse an, etwa 127.0.0.1:8080."
        ))
    })
}

impl Server {
    /// Serves in the background until [`Server::stop`]. The metrics count the firings after the
    /// event `since`.
    pub fn start(
        listener: TcpListener,
        service: Service,
        engine: Arc<Engine>,
        tokens: Tokens,
        config: Config,
        since: EventId,
        play_story: StoryPlayer,
    ) -> Arc<Self> {
        if let Ok(address) = listener.local_addr() {
            let file = token_file(service.path()).map(|path| path.display().to_string());
            tracing::info!(token_file = file, "listening on http://{address}");
            if !address.ip().is_loopback() {
                tracing::warn!("tokens cross the network in the clear; put a TLS proxy in front");
            }
        }
        let app = Arc::new(AppState {
            service,
            engine,
            metrics: Metrics::new(since),
            tokens: watch::Sender::new(tokens),
            config: watch::Sender::new(config),
            is_stopping: watch::Sender::new(false),
            play_story,
            story_turns: Semaphore::new(limits::SIMULATIONS),
            future_turns: Semaphore::new(limits::SIMULATIONS),
        });
        let server = Arc::new(Self {
            routes: TowerToHyperService::new(routes::router().with_state(app.clone())),
            app,
            slots: Arc::new(Semaphore::new(limits::CONNECTIONS.into())),
        });
        tokio::spawn(server.clone().accept(listener));
        server
    }

    /// Replaces the tokens, which ends the streams of those that are no longer valid.
    pub fn set_tokens(&self, tokens: Tokens) {
        self.app.tokens.send_replace(tokens);
    }

    /// Replaces the config whose views the lists offer.
    pub fn set_config(&self, config: Config) {
        self.app.config.send_replace(config);
    }

    /// Ends the streams, and gives requests under way a few seconds.
    pub async fn stop(&self) {
        self.app.is_stopping.send_replace(true);
        let all_closed = self.slots.acquire_many(limits::CONNECTIONS.into());
        if timeout(limits::STOP_TIME, all_closed).await.is_err() {
            tracing::warn!("dropping connections that did not finish in time");
        }
    }

    async fn accept(self: Arc<Self>, listener: TcpListener) {
        loop {
            let accepted = tokio::select! {
                accepted = listener.accept() => accepted,
                () = self.app.stopped() => return,
            };
            match (accepted, self.slots.clone().try_acquire_owned()) {
                (Ok((stream, _)), Ok(slot)) => {
                    let server = self.clone();
                    tokio::spawn(async move {
                        server.serve_connection(stream).await;
                        drop(slot);
                    });
                }
                (Ok((stream, _)), Err(_)) => turn_away(stream).await,
                (Err(error), _) => {
                    tracing::warn!(%error, "cannot accept a connection");
                    sleep(ACCEPT_PAUSE).await;
                }
            }
        }
    }

    async fn serve_connection(self: Arc<Self>, mut stream: TcpStream) {
        let _ = stream.set_nodelay(true);
        {
            let answer = service_fn(|request| self.clone().answer(request));
            let connection = http1::Builder::new()
                .timer(TokioTimer::new())
                .header_read_timeout(limits::HEAD_TIME)
                .max_header_size(limits::HEAD)
                .serve_connection(TokioIo::new(&mut stream), answer);
            let mut connection = pin!(connection);
            tokio::select! {
                biased;
                _ = connection.as_mut() => {}
                () = self.app.stopped() => {
                    connection.as_mut().graceful_shutdown();
                    let _ = connection.await;
                    return;
                }
            }
        }
        // Closing on unread bytes resets the connection, and the client would miss the refusal.
        let _ = stream.shutdown().await;
        let _ = timeout(LINGER, tokio::io::copy(&mut stream, &mut tokio::io::sink())).await;
    }

    async fn answer(self: Arc<Self>, request: Request<Incoming>) -> Result<Response, Infallible> {
        let began = Instant::now();
        let method = request.method().clone();
        let uri = request.uri().clone();
        let response = match self.admit(request) {
            Ok(request) => self.routes.call(request).await?,
            Err(problem) => problem.into_response(),
        };
        let status = response.status().as_u16();
        self.app.metrics.count_request(status);
        tracing::debug!(%method, path = uri.path(), status, took = ?began.elapsed(), "request");
        Ok(response)
    }

    /// Checks the token before the route is looked up or the body read.
    fn admit(&self, mut request: Request<Incoming>) -> Result<Request<Incoming>, Problem> {
        if needs_token(request.uri().path()) {
            let caller = self.app.tokens.borrow().authenticate(request.headers())?;
            request.extensions_mut().insert(caller);
        }
        Ok(request)
    }
}

/// Answers without reading, so that connections past the limit cost nothing.
async fn turn_away(mut stream: TcpStream) {
    let detail = format!("All {} connections are in use. Try again soon.", limits::CONNECTIONS);
    let problem = Problem::new(StatusCode::SERVICE_UNAVAILABLE, detail);
    let body = serde_json::to_string(&problem).unwrap_or_default();
    let reply = format!(
        "HTTP/1.1 503 Service Unavailable\r\ncontent-type: {PROBLEM_TYPE}\r\ncontent-length: {}\r\n\
         retry-after: 1\r\nconnection: close\r\n\r\n{body}",
        body.len()
    );
    let _ = stream.write_all(reply.as_bytes()).await;
}
