use mecs_platform_client::Player;
use mecs_platform_client::protocol::{Account, Code, PartyId};

use crate::rig::{GAME, Kind, Rig, at_once, quick_join, refusal, until};

on_both_stores!(
    invitations_are_accepted_declined_and_taken_back,
    a_party_has_sixteen_places_however_fast_it_invites,
    quick_join_seats_a_party_together,
    an_unused_party_lapses,
);

/// The first is the leader.
pub fn form(players: &[Player]) -> PartyId {
    let join = |player: &Player| {
        let status = players[0].invite(player.account().id.as_str()).unwrap();
        let id = status.party.unwrap().id;
        player.accept_invitation(&id).unwrap();
        id
    };
    players[1..].iter().map(join).reduce(|_, id| id).unwrap()
}

fn names(accounts: &[Account]) -> String {
    Vec::from_iter(accounts.iter().map(|it| it.name.as_str())).join(" ")
}

fn members(player: &Player) -> String {
    let party = player.party().unwrap().party;
    party.map(|party| names(&party.members)).unwrap_or_default()
}

fn invitations_are_accepted_declined_and_taken_back(kind: Kind) {
    let mut rig = Rig::new(kind, "");
    let ada = rig.replica(0).guest("Ada").unwrap();
    let bo = rig.replica(1).sign_up("Bob", "a password").unwrap();
    let cy = rig.replica(0).guest("Cy").unwrap();
    assert_eq!(refusal(ada.invite("Cy")), Code::NotFound);
    assert_eq!(
        refusal(ada.invite(ada.account().id.as_str())),
        Code::Conflict
    );
    assert_eq!(members(&ada), "");

    ada.invite(" bOB ").unwrap();
    let party = ada.invite(cy.account().id.as_str()).unwrap().party.unwrap();
    assert_eq!(
        (names(&party.members), party.invited.len()),
        ("Ada".into(), 2)
    );
    let offer = bo.party().unwrap().invitations.remove(0);
    assert_eq!((&offer.party, offer.from), (&party.id, ada.account()));
    assert!(
        cy.decline_invitation(&party.id)
            .unwrap()
            .invitations
            .is_empty()
    );
    assert_eq!(refusal(cy.accept_invitation(&party.id)), Code::NotFound);
    for _ in 0..2 {
        assert!(
            bo.accept_invitation(&party.id)
                .unwrap()
                .invitations
                .is_empty()
        );
    }
    assert_eq!(
        refusal(bo.invite(cy.account().id.as_str())),
        Code::Forbidden
    );
    assert_eq!(
        refusal(bo.remove_from_party(&ada.account().id)),
        Code::Forbidden
    );
    ada.invite(cy.account().id.as_str()).unwrap();
    ada.remove_from_party(&cy.account().id).unwrap();
    assert_eq!(refusal(cy.accept_invitation(&party.id)), Code::NotFound);

    rig.restart();
    let [ada, bo, cy] = [ada, bo, cy].map(|it| rig.replica(0).resume(it.login()));
    assert_eq!(members(&bo), "Ada Bob");
    // Accepting another's invitation leaves the party, with what its leaver had offered.
    ada.invite(cy.account().id.as_str()).unwrap();
    form(&[cy.clone(), ada.clone()]);
    assert_eq!([&ada, &bo].map(members), ["Cy Ada", "Bob"]);
    assert!(cy.party().unwrap().invitations.is_empty());
    cy.remove_from_party(&bo.account().id).unwrap();
    cy.remove_from_party(&ada.account().id).unwrap();
    assert!(cy.leave_party().unwrap().party.is_none());
    assert_eq!([&ada, &bo, &cy].map(members), ["", "Bob", ""]);
}

fn a_party_has_sixteen_places_however_fast_it_invites(kind: Kind) {
    let rig = Rig::new(kind, "[limits]\ninvitations_per_account = 20");
    let (leader, guests) = (
        rig.guest(0),
        Vec::from_iter((0..20).map(|it| rig.guest(it))),
    );
    let answers = at_once(guests.iter().enumerate(), |(index, guest)| {
        let status = rig
            .replica(index)
            .resume(leader.login())
            .invite(guest.account().id.as_str())?;
        guest.accept_invitation(&status.party.unwrap().id)
    });
    let refusals = answers.into_iter().filter(Result::is_err).map(refusal);
    assert_eq!(Vec::from_iter(refusals), [Code::Conflict; 5]);
    assert_eq!(leader.party().unwrap().party.unwrap().members.len(), 16);
    assert_eq!(refusal(leader.invite("anyone")), Code::Throttled);
    let error = leader.quick_join(GAME, &Default::default()).unwrap_err();
    assert_eq!(
        error.to_string(),
        "the party has 16 members, and a match has 8 seats"
    );
}

fn quick_join_seats_a_party_together(kind: Kind) {
    let rig = Rig::new(kind, "players_max = 4\nticket_seconds = 600");
    let players = Vec::from_iter((0..24).map(|it| rig.guest(it)));
    let first = [0, 1].map(|it| quick_join(&players[it]).match_id);
    let parties = Vec::from_iter(players[2..17].chunks(3));
    parties.iter().for_each(|party| _ = form(party));
    let ids = at_once(&players[2..], |player| quick_join(player).match_id);
    for party in ids[..15].chunks(3) {
        assert!(
            party.iter().all(|id| *id == party[0] && *id != first[0]),
            "{party:?}"
        );
    }
    // A match that was too full for a party stays open to those who come alone.
    assert!(ids[15..].contains(&first[0]));
    for id in &ids {
        assert!(ids.iter().chain(&first).filter(|&it| it == id).count() <= 4);
    }
}

fn an_unused_party_lapses(kind: Kind) {
    let rig = Rig::new(kind, "[retention]\nparties_days = 0.00005");
    let players = [0, 1].map(|it| rig.guest(it));
    form(&players);
    until(|| members(&players[1]).is_empty());
}
