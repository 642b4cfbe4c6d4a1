//! A network path to a database that a test can cut.

use tokio::io::copy_bidirectional;
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::watch;
use tokio::task::JoinHandle;

use crate::{Database, RUNTIME};

/// Forwards connections. While it is cut, nothing passes and nobody is told, as when a link goes down.
pub struct FaultProxy {
    /// The database's URL by way of this cable.
    pub url: String,
    is_cut: watch::Sender<bool>,
    listener: JoinHandle<()>,
}

impl FaultProxy {
    /// Lays one to `database`.
    pub fn to(database: &Database) -> Self {
        let listener = RUNTIME.block_on(TcpListener::bind("127.0.0.1:0")).unwrap();
        let port = database.cluster.port;
        let url = format!("postgres://postgres@{}/{}", listener.local_addr().unwrap(), database.name);
        let (is_cut, watcher) = watch::channel(false);
        let listener = RUNTIME.spawn(async move {
            while let Ok((near, _)) = listener.accept().await {
                tokio::spawn(forward(near, port, watcher.clone()));
            }
        });
        Self { url, is_cut, listener }
    }

    /// Cuts or mends it. Connections that a cut caught stay dead.
    pub fn set_cut(&self, is_cut: bool) {
        self.is_cut.send_replace(is_cut);
    }
}

impl Drop for FaultProxy {
    fn drop(&mut self) {
        self.listener.abort();
    }
}

async fn forward(mut near: TcpStream, port: u16, mut is_cut: watch::Receiver<bool>) -> std::io::Result<()> {
    let _ = is_cut.wait_for(|is_cut| !is_cut).await;
    let mut far = TcpStream::connect(("127.0.0.1", port)).await?;
    near.set_nodelay(true).and(far.set_nodelay(true))?;
    tokio::select! {
        biased;
        // Even a cut that is mended at once catches the connection.
        _ = is_cut.changed() => {}
        copied = copy_bidirectional(&mut near, &mut far) => return copied.map(drop),
    }
    while is_cut.changed().await.is_ok() {}
    Ok(())
}
