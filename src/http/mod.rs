//! The HTTP API: routes over [`Service`](crate::service::Service), and the server that carries them.

mod app;
mod input;
mod limits;
mod lists;
mod metrics;
mod openapi;
mod paging;
mod problem;
mod routes;
mod server;
mod tokens;
mod writes;

pub use limits::CONNECTIONS;
pub use server::{Server, bind};
pub use tokens::Tokens;
