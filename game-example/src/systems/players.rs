//! Seats and chat.

use crate::schema::*;

pub fn seating(cx: &mut SeatingContext) {
    for left in cx.received::<PlayerLeft>() {
        if let Some(seat) = seat_of(cx, left.player) {
            *seat = Seat::default();
        }
    }
    for joined in cx.received::<PlayerJoined>() {
        if let Some(free) = seat_of(cx, PlayerId::NONE) {
            free.player = joined.player;
        }
    }
    for rename in cx.received::<Rename>() {
        if let Some(seat) = seat_of(cx, rename.player) {
            seat.name = printable(&rename.name);
        }
    }
}

fn seat_of<'a>(cx: &'a mut SeatingContext, player: PlayerId) -> Option<&'a mut Seat> {
    let seats = &mut cx.singleton_mut::<Roster>().seats;
    seats.iter_mut().find(|seat| seat.player == player)
}

pub fn chat(cx: &mut ChatContext) {
    for say in cx.received::<Say>() {
        let text = printable(&say.text);
        match cx.singleton::<Roster>().team_of(say.player) {
            Some(_) if text.is_empty() => {}
            Some(team) => cx.send(Said::new(team, text)),
            None => cx.send_to(say.player, Refused::new(Refusal::NoSeat)),
        }
    }
}

/// Drops what could steer a terminal, break a line, or turn the text around it.
fn printable<const N: usize>(text: &Str<N>) -> Str<N> {
    let is_layout =
        |character| matches!(character, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    let kept = text.replace(
        |character: char| character.is_control() || is_layout(character),
        "",
    );
    Str::truncated(&kept)
}

/// The team that a player may act for right now. Any system that reads these two can ask.
pub(super) fn acting_team<S>(cx: &Context<S>, player: PlayerId) -> Result<Team, Refusal>
where
    S: Reads<Roster> + Reads<Standing>,
{
    let team = cx
        .singleton::<Roster>()
        .team_of(player)
        .ok_or(Refusal::NoSeat)?;
    match cx.singleton::<Standing>().phase {
        Phase::Playing => Ok(team),
        Phase::Waiting | Phase::Over => Err(Refusal::NotPlaying),
    }
}
