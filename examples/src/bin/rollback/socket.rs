//! A socket for ggrs. Its own listens on every interface; this one only where it is told to.

use ggrs::{Message, NonBlockingSocket};
use std::net::{SocketAddr, UdpSocket};

/// It must not block.
pub struct Socket(pub UdpSocket);

impl NonBlockingSocket<SocketAddr> for Socket {
    /// ggrs sends again whatever does not arrive.
    fn send_to(&mut self, message: &Message, to: &SocketAddr) {
        if let Ok(bytes) = postcard::to_stdvec(message) {
            _ = self.0.send_to(&bytes, to);
        }
    }

    fn receive_all_messages(&mut self) -> Vec<(SocketAddr, Message)> {
        let (mut messages, mut buffer) = (Vec::new(), [0; 4096]);
        while let Ok((length, from)) = self.0.recv_from(&mut buffer) {
            messages.extend(postcard::from_bytes(&buffer[..length]).map(|message| (from, message)));
        }
        messages
    }
}
