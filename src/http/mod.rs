//! The HTTP API: routes over [`Service`](crate::service::Service), and the server that carries them.

mod api;
mod input;
pub mod limits;
mod metrics;
mod paging;
mod problem;
mod routes;
mod server;
mod tokens;
mod writes;

pub use server::{Server, bind};
pub use tokens::Tokens;
