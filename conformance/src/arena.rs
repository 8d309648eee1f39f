//! The manual's first example.

mecs_runtime::include_schema!("arena");

mod systems {
    use super::*;

    pub fn movement(unit: MovementRow, cx: &mut MovementContext) {
        unit.position.value += unit.velocity.value * cx.singleton::<Rules>().speed * cx.dt();
    }

    pub fn apply_damage(cx: &mut ApplyDamageContext) {
        for hit in cx.received::<Damage>() {
            if let Some(health) = cx.get_mut::<Health>(hit.target) {
                health.current = health.current.saturating_sub(hit.amount);
            }
        }
    }

    pub fn death(unit: DeathRow, cx: &mut DeathContext) {
        if unit.health.current == 0 {
            cx.insert(unit.entity, Dead);
        }
    }
}
