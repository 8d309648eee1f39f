//! Tickets and keys as bytes and text.

use mecs_net::transport::*;

use super::pair::claims;

fn ticket(claims: &Claims) -> Ticket {
    TicketKey::from_bytes([3; 32]).issue(claims, Time::NEVER, &mut Entropy::insecure_from_seed(1))
}

#[test]
fn a_ticket_reads_back_from_bytes_and_from_a_saved_file() {
    let ticket = ticket(&Claims::new(&"m".repeat(64), &"a".repeat(64), Role::Player).unwrap());
    assert_eq!(ticket.to_bytes().len(), 210);
    assert_eq!(Ticket::from_bytes(&ticket.to_bytes()), Ok(ticket.clone()));
    assert_eq!(
        format!("\u{feff}{}\r\n", ticket.to_text()).parse(),
        Ok(ticket)
    );
}

#[test]
fn a_cut_or_changed_ticket_is_an_error() {
    let (bytes, text) = (ticket(&claims()).to_bytes(), ticket(&claims()).to_text());
    for index in 0..bytes.len() {
        let mut changed = bytes.clone();
        changed[index] ^= 1;
        assert_eq!(
            Ticket::from_bytes(&changed),
            Err(TicketError::MalformedTicket)
        );
    }
    for length in 0..text.len() {
        assert_eq!(
            text[..length].parse::<Ticket>(),
            Err(TicketError::MalformedTicket)
        );
    }
}

#[test]
fn a_key_reads_back_from_text() {
    let key = TicketKey::generate(&mut Entropy::default());
    assert_eq!(
        format!("{}\n", key.to_text())
            .parse::<TicketKey>()
            .unwrap()
            .to_bytes(),
        key.to_bytes()
    );
    assert_eq!(
        "c2hvcnQ".parse::<TicketKey>().unwrap_err(),
        TicketError::MalformedKey
    );
}

#[test]
fn debug_output_shows_no_secret() {
    let shown = format!(
        "{:?} {:?}",
        ticket(&claims()),
        TicketKey::from_bytes([3; 32])
    );
    assert_eq!(shown, "Ticket { .. } TicketKey { .. }");
}

#[test]
fn names_are_short_and_printable() {
    for name in [&"x".repeat(65), "a\u{1b}[0m", "line\nbreak", "\u{202e}back"] {
        assert_eq!(
            Claims::new(name, "", Role::Player),
            Err(TicketError::BadName(name.into()))
        );
        assert_eq!(
            Claims::new("", name, Role::Player),
            Err(TicketError::BadName(name.into()))
        );
    }
}
