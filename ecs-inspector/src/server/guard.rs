//! Decides who is let in: the `Host`, the `Origin` and the token.

use std::hint::black_box;
use std::io;
use std::net::IpAddr;

use hyper::HeaderMap;
use hyper::header::{HOST, ORIGIN};
use hyper::http::uri::Authority;

pub(super) struct Guard {
    token: String,
    hosts: Vec<String>,
}

impl Guard {
    pub(super) fn new(hosts: &[String]) -> io::Result<Self> {
        let mut bytes = [0; 16];
        getrandom::fill(&mut bytes).map_err(|cause| io::Error::other(cause.to_string()))?;
        Ok(Self { token: format!("{:032x}", u128::from_le_bytes(bytes)), hosts: hosts.to_vec() })
    }

    pub(super) fn token(&self) -> &str {
        &self.token
    }

    /// Gives what follows the token in `path`, or the reason for refusing.
    ///
    /// `local` is the address at which the connection arrived.
    pub(super) fn admit<'a>(
        &self,
        local: IpAddr,
        headers: &HeaderMap,
        path: &'a str,
    ) -> Result<&'a str, &'static str> {
        // A foreign name means that another site has pointed its DNS at this machine.
        let mut hosts = headers.get_all(HOST).iter();
        let host = match (hosts.next().and_then(|host| host.to_str().ok()), hosts.next()) {
            (Some(host), None) if self.is_ours(local, host) => host,
            _ => {
                return Err("this Host is not allowed; \
                    open the printed address, or start the inspector with `allow_host`");
            }
        };

        let is_same_origin = |origin: &str| {
            let rest = origin.strip_prefix("http://").or_else(|| origin.strip_prefix("https://"));
            rest.is_some_and(|rest| rest.eq_ignore_ascii_case(host))
        };
        if !headers.get_all(ORIGIN).iter().all(|origin| origin.to_str().is_ok_and(is_same_origin)) {
            return Err("this Origin is not allowed; only the inspector's own page may call it");
        }

        let path = path.strip_prefix('/').unwrap_or(path);
        let (token, rest) = path.split_at(path.find('/').unwrap_or(path.len()));
        if !same_secret(token, &self.token) {
            return Err("the token is missing or wrong; \
                open the whole address that the game printed, which is new for each run");
        }
        Ok(rest)
    }

    /// The port is not compared: a tunnel changes it, and it proves nothing.
    fn is_ours(&self, local: IpAddr, host: &str) -> bool {
        let Ok(authority) = host.parse::<Authority>() else { return false };
        let name = unbracketed(authority.host());
        let is_local = |ip: IpAddr| ip.is_loopback() || ip == local.to_canonical();
        !host.contains('@')
            && (name.eq_ignore_ascii_case("localhost")
                || name.parse().is_ok_and(|ip: IpAddr| is_local(ip.to_canonical()))
                || self.hosts.iter().any(|host| unbracketed(host).eq_ignore_ascii_case(name)))
    }
}

fn unbracketed(host: &str) -> &str {
    host.trim_start_matches('[').trim_end_matches(']')
}

/// Compares in a time that does not depend on where the two differ.
fn same_secret(given: &str, secret: &str) -> bool {
    given.len() == secret.len()
        && given.bytes().zip(secret.bytes()).fold(0, |bits, (a, b)| black_box(bits | (a ^ b))) == 0
}
