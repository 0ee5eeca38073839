//! Who may call the API, and under which name.

use std::io::{self, Write as _};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use axum::extract::FromRequestParts;
use axum::http::request::Parts;
use axum::http::{HeaderMap, StatusCode, header};
use serde::Serialize;
use sha2::{Digest, Sha256};
use subtle::ConstantTimeEq;

use super::problem::{Problem, Reply, json};
use super::writes::WriteQueue;
use crate::config::TokenSetting;
use crate::service::{Service, Write, Written};
use crate::{Error, Result, text};

const MAIN_VARIABLE: &str = "WAITDECK_TOKEN";
const ADVISED_LENGTH: usize = 16;

/// The tokens that are valid, of which only digests are kept.
pub struct Tokens(Vec<Caller>);

/// The holder of one token.
#[derive(Clone)]
pub struct Caller {
    digest: [u8; 32],
    /// It acts under the token's name, and is read-only if the token is.
    pub(super) service: Service,
    writes: Arc<WriteQueue>,
}

/// Where the main token is kept, unless `WAITDECK_TOKEN` gives it.
pub fn token_file(store: &Path) -> Option<PathBuf> {
    std::env::var_os(MAIN_VARIABLE).is_none().then(|| store.with_added_extension("token"))
}

pub fn needs_token(path: &str) -> bool {
    path.starts_with("/v1")
}

impl Tokens {
    /// Reads the main token, making its file if need be, and the named ones.
    pub fn load(service: &Service, named: &[TokenSetting]) -> Result<Self> {
        let mut tokens = Self(Vec::new());
        let main = service.acting_as("api");
        match token_file(service.path()) {
            Some(path) => {
                let token = read_or_make_token(&path, service.path())?;
                tokens.add(&path.display().to_string(), &token, main)?;
            }
            None => tokens.add_from_environment(MAIN_VARIABLE, main)?,
        }
        for setting in named {
            let service = service.acting_as(&format!("{} (api)", setting.name));
            let service = if setting.read_only { service.read_only() } else { service };
            tokens.add_from_environment(&setting.env, service)?;
        }
        Ok(tokens)
    }

    fn add_from_environment(&mut self, variable: &str, service: Service) -> Result<()> {
        self.add(variable, &std::env::var(variable).unwrap_or_default(), service)
    }

    /// `source` is the variable or file that the token came from, for messages.
    fn add(&mut self, source: &str, token: &str, service: Service) -> Result<()> {
        let token = token.trim();
        if token.is_empty() || !token.chars().all(|c| c.is_ascii_graphic()) {
            return Err(Error::invalid(text!(
                "{source} holds no usable token. Put one there: ASCII without spaces, such as the output of `openssl rand -hex 32`.",
                "{source} enthält kein brauchbares Token. Hinterlegen Sie dort eines: ASCII ohne Leerzeichen, etwa die Ausgabe von `openssl rand -hex 32`."
            )));
        }
        if self.find(&digest(token)).is_some() {
            return Err(Error::invalid(text!(
                "{source} holds the same token as another name. Give each name its own.",
                "{source} enthält dasselbe Token wie ein anderer Name. Geben Sie jedem Namen ein eigenes."
            )));
        }
        if token.len() < ADVISED_LENGTH {
            tracing::warn!(source, "a token under {ADVISED_LENGTH} characters is easy to guess");
        }
        self.0.push(Caller { digest: digest(token), service, writes: Arc::default() });
        Ok(())
    }

    pub(super) fn authenticate(&self, headers: &HeaderMap) -> Reply<Caller> {
        let value = headers.get(header::AUTHORIZATION).and_then(|value| value.to_str().ok());
        let (scheme, token) = value.and_then(|value| value.split_once(' ')).unwrap_or_default();
        match self.find(&digest(token.trim())) {
            Some(caller) if scheme.eq_ignore_ascii_case("bearer") => Ok(caller.clone()),
            _ => Err(unauthorized()),
        }
    }

    pub(super) fn admits(&self, caller: &Caller) -> bool {
        self.find(&caller.digest).is_some()
    }

    /// Compares with every token, so the time taken tells nothing about any of them.
    fn find(&self, digest: &[u8; 32]) -> Option<&Caller> {
        let matches = |caller: &Caller| bool::from(caller.digest.ct_eq(digest));
        self.0.iter().fold(None, |found, caller| if matches(caller) { Some(caller) } else { found })
    }
}

impl Caller {
    /// Makes a write, which shares its commit with those that arrive at the same time.
    pub(super) async fn write(&self, write: Write) -> crate::Result<Written> {
        self.writes.write(&self.service, write).await
    }

    /// Calls the service. This thread does the work and the server moves to another meanwhile,
    /// so that the reply waits for no handover.
    pub(super) fn call<T>(&self, work: impl FnOnce(&Service) -> Reply<T>) -> Reply<T> {
        tokio::task::block_in_place(|| work(&self.service))
    }

    /// Calls the service, and replies with the result as JSON.
    pub(super) fn reply<T: Serialize>(&self, work: impl FnOnce(&Service) -> Reply<T>) -> Reply {
        self.call(|service| Ok(json(StatusCode::OK, &work(service)?)))
    }
}

/// The server puts the caller into the request once it has checked the token.
impl<S: Send + Sync> FromRequestParts<S> for Caller {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Reply<Self> {
        parts.extensions.remove().ok_or_else(unauthorized)
    }
}

fn unauthorized() -> Problem {
    let detail = "The token is missing or wrong. Send the header \"Authorization: Bearer TOKEN\".";
    Problem::new(StatusCode::UNAUTHORIZED, detail).at("Authorization")
}

fn digest(token: &str) -> [u8; 32] {
    Sha256::digest(token).into()
}

fn read_or_make_token(path: &Path, store: &Path) -> Result<String> {
    let made = if path.exists() { Ok(()) } else { make_token_file(path, store) };
    made.and_then(|()| std::fs::read_to_string(path)).map_err(|error| {
        let path = path.display();
        Error::unavailable(text!(
            "Cannot use the token file {path}: {error}. Mend it, or set {MAIN_VARIABLE}.",
            "Die Token-Datei {path} ist nicht nutzbar: {error}. Beheben Sie das, oder setzen Sie {MAIN_VARIABLE}."
        ))
    })
}

/// The file appears whole or not at all, and private, as temporary files are.
fn make_token_file(path: &Path, store: &Path) -> io::Result<()> {
    let mut secret = [0; 32];
    getrandom::fill(&mut secret).map_err(|error| io::Error::other(error.to_string()))?;
    let mut file = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(path))?;
    writeln!(file, "{}", hex::encode(secret))?;
    crate::platform::give_to_owner_of(store, file.as_file())?;
    file.as_file().sync_all()?;
    match file.persist_noclobber(path) {
        // If another server came first, its token serves both.
        Err(failure) if failure.error.kind() != io::ErrorKind::AlreadyExists => Err(failure.error),
        _ => Ok(()),
    }
}
