//! Signing in through an OpenID Connect provider, in the player's browser.

use std::io::{BufRead, BufReader, ErrorKind, Read, Write};
use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::time::{Duration, Instant};

use crate::http::{Answer, Call, Caller};
use crate::protocol::limits::{SIGN_IN_ANSWER_BYTES_MAX, SIGN_IN_LIFE};
use crate::protocol::{BeginSignIn, FinishSignIn, SignInStart};
use crate::{Error, Platform, Player};

const LOOK_INTERVAL: Duration = Duration::from_millis(50);
/// Browsers open spare connections, and send nothing on them.
const REQUEST_TIMEOUT: Duration = Duration::from_secs(1);

impl Platform {
    /// The names of the providers that players may sign in with.
    pub fn providers(&self) -> Result<Vec<String>, Error> {
        self.send(None, &Call::get(&["providers"]))?.json()
    }

    /// Begins a sign-in. If the player has no account yet, they get one called `name`.
    ///
    /// Their browser comes back to `return_url`, which the operator must have allowed. With none, it
    /// comes to a loopback port of this process, where [`SignIn::wait`] answers it.
    pub fn sign_in(
        &self,
        provider: &str,
        name: &str,
        return_url: Option<&str>,
    ) -> Result<SignIn, Error> {
        let call = Call::post(&["providers", provider, "sign-in"]);
        SignIn::begin(self, return_url, |return_url| {
            let (name, password) = (name.to_owned(), None);
            self.send(
                None,
                &call.json(&BeginSignIn {
                    name,
                    password,
                    return_url,
                }),
            )
        })
    }
}

impl Player {
    /// Begins a [sign-in](Platform::sign_in) that ties the provider's account to this one. A guest
    /// is then a guest no more. If the account has a password, give that.
    pub fn link(
        &self,
        provider: &str,
        password: Option<&str>,
        return_url: Option<&str>,
    ) -> Result<SignIn, Error> {
        let call = Call::post(&["providers", provider, "link"]);
        SignIn::begin(self.platform(), return_url, |return_url| {
            let (name, password) = (String::new(), password.map(Into::into));
            self.send(call.json(&BeginSignIn {
                name,
                password,
                return_url,
            }))
        })
    }
}

/// A sign-in that waits for the player. It lasts 10 minutes.
#[derive(Debug)]
pub struct SignIn {
    platform: Platform,
    start: SignInStart,
    listener: Option<TcpListener>,
    deadline: Instant,
}

impl SignIn {
    fn begin(
        platform: &Platform,
        return_url: Option<&str>,
        send: impl FnOnce(String) -> Result<Answer, Error>,
    ) -> Result<Self, Error> {
        let (listener, return_url) = match return_url {
            Some(url) => (None, url.to_owned()),
            None => {
                let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
                listener.set_nonblocking(true)?;
                let url = format!("http://{}/", listener.local_addr()?);
                (Some(listener), url)
            }
        };
        let start: SignInStart = send(return_url)?.json()?;
        // Games hand it to the operating system, which would open any kind of address.
        if !start.url.starts_with("https://") && !start.url.starts_with("http://") {
            return Err(Error::BadAnswer("it names no web page".into()));
        }
        Ok(Self {
            platform: platform.clone(),
            start,
            listener,
            deadline: Instant::now() + SIGN_IN_LIFE,
        })
    }

    /// The page to open in the player's browser.
    pub fn url(&self) -> &str {
        &self.start.url
    }

    /// Waits for the browser to come back to the loopback port, and logs in.
    ///
    /// # Errors
    /// If the provider or the platform refuses, `is_cancelled` says so, or the player takes too long.
    pub fn wait(self, is_cancelled: impl Fn() -> bool) -> Result<Player, Error> {
        let Some(listener) = &self.listener else {
            let cause = "this sign-in has a `return_url`: call `finish` with what arrives there";
            return Err(Error::Setup(cause.into()));
        };
        while Instant::now() < self.deadline && !is_cancelled() {
            match listener.accept() {
                Ok((stream, _)) => {
                    if let Some(target) = self.read_target(&stream) {
                        let player = self.finish(&target);
                        reply(&stream, &player);
                        return player;
                    }
                }
                Err(error) if error.kind() == ErrorKind::WouldBlock => {
                    std::thread::sleep(LOOK_INTERVAL);
                }
                Err(error) => return Err(error.into()),
            }
        }
        Err(Error::Setup("the sign-in was not finished".into()))
    }

    /// Logs in, given the whole address that the browser came back to.
    pub fn finish(&self, returned_url: &str) -> Result<Player, Error> {
        let finish = FinishSignIn {
            token: self.start.token.clone(),
            returned_url: returned_url.into(),
        };
        (self.platform).enter(&Call::post(&["logins", "provider"]).json(&finish))
    }

    /// What a request asks for, if it belongs to this sign-in. Any page can send others.
    fn read_target(&self, stream: &TcpStream) -> Option<String> {
        stream.set_nonblocking(false).ok()?;
        stream.set_read_timeout(Some(REQUEST_TIMEOUT)).ok()?;
        let head = BufReader::new(stream.take(4 * SIGN_IN_ANSWER_BYTES_MAX as u64));
        let lines = head.lines().map_while(Result::ok);
        let lines: Vec<String> = lines.take_while(|line| !line.is_empty()).collect();
        let target = lines.first()?.split(' ').nth(1)?;
        (target.contains(&self.start.state)).then(|| target.to_owned())
    }
}

fn reply(mut stream: &TcpStream, player: &Result<Player, Error>) {
    let text = match player {
        Ok(_) => "You are signed in. Close this tab, and return to the game.".to_owned(),
        Err(error) => format!("You are not signed in: {error}"),
    };
    // The sign-in stands even if the tab has been closed.
    let _ = write!(
        stream,
        "HTTP/1.1 200 OK\r\ncontent-type: text/plain; charset=utf-8\r\nx-content-type-options: nosniff\r\n\
         content-length: {}\r\nconnection: close\r\n\r\n{text}",
        text.len()
    );
}
