//! A cluster that keeps its objects, its port and its credentials in a folder.

mod database;
mod folder;
mod settings;

use std::io;
use std::ops::RangeInclusive;
use std::path::Path;

use shakedown_apiserver::{ApiServer, User};
use shakedown_gateway::{Client, Gateway};
use tokio::net::TcpListener;

use crate::{ADMINISTRATOR, Options};
use folder::Folder;
use settings::Settings;

/// Above the ports that Linux gives to outgoing connections, one of which might hold ours at a later start.
const LASTING_PORTS: RangeInclusive<u16> = 61_000..=65_535;
const TRIES_FOR_A_PORT: usize = 20;

/// Goes on from what the folder holds, or makes a new cluster there. Gives the administrator whose token lasts.
pub(crate) async fn start(path: &Path, mut options: Options) -> io::Result<(ApiServer, Gateway, Client)> {
    let folder = Folder::lock(path)?;
    let kept = folder.read()?;
    let (listener, mut settings, contents) = match kept {
        Some((mut settings, mut contents)) => {
            settings.fit(&mut options)?;
            let listener = options.listen().map_err(|error| {
                io::Error::new(
                    error.kind(),
                    format!("{error}; clients would have to be told of another port"),
                )
            })?;
            let features = options.server.features;
            if settings.kubernetes < features.kubernetes {
                contents.move_up(std::mem::replace(&mut settings.kubernetes, features.kubernetes), features);
                folder.create(&settings, &contents)?;
            }
            (listener, settings, contents)
        }
        None => {
            let listener = listen_for_the_first_time(&mut options)?;
            let contents = ApiServer::start(options.server.clone()).await.contents();
            let settings = Settings::new(&options.server);
            folder.create(&settings, &contents)?;
            (listener, settings, contents)
        }
    };
    settings.port = options.server.address.port();
    let archive = folder.into_archive(&settings)?;
    let server = ApiServer::resume(options.server, contents, Box::new(archive)).await?;
    let authorities = options.client_authorities.as_deref();
    let gateway = Gateway::start_as(&settings.identity, listener, server.clone(), authorities)?;
    let upstream_token = server.issue_token(User::administrator(ADMINISTRATOR));
    let administrator = gateway.add_actor_with_token(ADMINISTRATOR, &settings.token, &upstream_token);
    Ok((server, gateway, administrator))
}

fn listen_for_the_first_time(options: &mut Options) -> io::Result<TcpListener> {
    let wanted = options.port;
    for _ in (0..TRIES_FOR_A_PORT).filter(|_| wanted == 0) {
        options.port = rand::random_range(LASTING_PORTS);
        if let Ok(listener) = options.listen() {
            return Ok(listener);
        }
    }
    options.port = wanted;
    options.listen()
}
