//! The client's idea of the server's time, in frames.
//!
//! It tracks which frame is arriving now, and how fast frames come, which covers a slow server and
//! a skewed clock. Interpolation plays a little behind that frame, and inputs aim a round trip ahead
//! of it. Neither runs far past the last frame that did arrive, so a stall leaves both bounded.

use mecs_runtime::delta::VIEWPOINT_STEPS;
use std::time::Duration;

/// The weight of one frame's arrival.
const GAIN: f64 = 1.0 / 16.0;
/// A frame that arrives this far from the estimate resets it. The estimate also stops this far past
/// the last frame that arrived.
const DRIFT_SECONDS_MAX: f64 = 0.25;
/// Playback makes up about two thirds of its error in this time.
const PLAYBACK_SECONDS: f64 = 0.5;
/// Playback this far behind jumps.
const PLAYBACK_LAG_SECONDS_MAX: f64 = 0.5;
/// Enough to play through one lost datagram.
const DELAY_SENDS_MIN: f64 = 2.0;
/// Or one send above the least. It must be less than the spare frames that a replica keeps for interpolation.
const DELAY_FRAMES_MAX: f64 = 24.0;
const LEAD_SECONDS_MAX: f64 = 1.0;
/// Held input leads by this many frames more, so that the next payload can make up for a lost one.
const SPARE_FRAMES_MIN: f64 = 1.0;
/// Each time that it is late all the same, it gains this much, up to a limit, and slowly loses that again.
const SPARE_FRAMES_STEP: f64 = 0.5;
const SPARE_FRAMES_MAX: f64 = 5.0;
const SPARE_FRAMES_LOST_PER_SECOND: f64 = 0.02;
/// The input clock runs at most this much faster or slower than the server's, unless it is far off.
const SLEW_MAX: f64 = 0.15;
const SPEED_MIN: f64 = 0.1;
const SPEED_MAX: f64 = 1.25;

pub(super) struct Clock {
    rate: f64,
    /// The frames from one that the server sends to the next.
    send_interval: f64,
    /// The first frame heard of. Other frames count from it, so that floats keep their fractions.
    origin: u64,
    newest: f64,
    now_seconds: f64,
    /// The frame that should be arriving now.
    estimate: f64,
    /// How fast frames come by the client's clock, where 1 is the tick rate.
    speed: f64,
    /// How far arrivals stray from the estimate, on average.
    jitter: f64,
    /// The usual time between updates, which is how long an input waits to be sent.
    update_seconds: f64,
    playback: f64,
    /// `playback` as a frame and a fraction of the next, which every interpolation needs.
    pub(super) moment: (u64, f32),
    /// Since the update before.
    pub(super) elapsed: Duration,
    /// The input clock: held input has been sampled for the frames up to this.
    input: Option<f64>,
    spare_frames: f64,
    /// As `update_seconds`, but right from its first few measurements on; and how many those were.
    sample_seconds: (f64, f64),
}

impl Clock {
    /// Starts with the first frame's arrival.
    pub(super) fn new((tick_rate, send_interval): (u32, u64), frame: u64, now: Duration) -> Self {
        let (rate, now_seconds) = (f64::from(tick_rate), now.as_secs_f64());
        Self {
            rate,
            send_interval: send_interval as f64,
            origin: frame,
            newest: 0.0,
            now_seconds,
            estimate: 0.0,
            speed: 1.0,
            jitter: 0.0,
            update_seconds: 0.0,
            playback: -DELAY_SENDS_MIN * send_interval as f64,
            moment: (frame, 0.0),
            elapsed: Duration::ZERO,
            input: None,
            sample_seconds: (0.0, 0.0),
            spare_frames: SPARE_FRAMES_MIN,
        }
    }

    /// Moves on to `now`, by when `newest` has arrived.
    pub(super) fn advance(&mut self, newest: u64, now: Duration) {
        let elapsed = (now.as_secs_f64() - self.now_seconds).max(0.0);
        self.now_seconds += elapsed;
        self.elapsed = Duration::from_secs_f64(elapsed);
        self.update_seconds += (elapsed.min(DRIFT_SECONDS_MAX) - self.update_seconds) * GAIN;
        self.estimate += elapsed * self.rate * self.speed;
        let newest = newest.saturating_sub(self.origin) as f64;
        if newest > self.newest {
            self.observe(newest);
        }
        let steady = self.playback + elapsed * self.rate * self.speed;
        let error = self.arriving() - self.delay_frames() - steady;
        let correction = match error > PLAYBACK_LAG_SECONDS_MAX * self.rate + 1.0 {
            true => error,
            false => error * (1.0 - (-elapsed / PLAYBACK_SECONDS).exp()),
        };
        self.playback = (steady + correction)
            .min(self.arriving())
            .max(self.playback);
        self.moment = self.split(self.playback);
    }

    /// A frame, and a fraction of the next that a viewpoint can say exactly.
    fn split(&self, frames: f64) -> (u64, f32) {
        let (whole, steps) = (frames.floor(), f64::from(VIEWPOINT_STEPS));
        let fraction = ((frames - whole) * steps).floor() / steps;
        (
            self.origin.saturating_add_signed(whole as i64),
            fraction as f32,
        )
    }

    /// Moves the input clock on, after `advance`. It aims at the first frame that a sample is in time
    /// for, and gets there gently, since the player sees their own entities move by it.
    pub(super) fn advance_input(&mut self, round_trip: Duration) {
        let (elapsed, (wait, count)) = (self.elapsed.as_secs_f64(), &mut self.sample_seconds);
        if elapsed == 0.0 {
            return;
        }
        *count += 1.0;
        *wait += (elapsed.min(DRIFT_SECONDS_MAX) - *wait) * count.recip().max(GAIN);
        self.spare_frames =
            (self.spare_frames - elapsed * SPARE_FRAMES_LOST_PER_SECOND).max(SPARE_FRAMES_MIN);
        let target =
            self.arriving() + self.lead(round_trip, self.sample_seconds.0) + self.spare_frames;
        let (before, step) = (
            self.input.unwrap_or(target),
            elapsed * self.rate * self.speed,
        );
        let error = target - (before + step);
        let correction = error * (1.0 - (-elapsed / PLAYBACK_SECONDS).exp());
        self.input = Some(
            match error.abs() > self.drift_max() || self.input.is_none() {
                true => target.max(before),
                false => before + step + correction.clamp(-SLEW_MAX * step, SLEW_MAX * step),
            },
        );
    }

    /// The first frame that has yet to be sampled, and how near that is.
    pub(super) fn input_moment(&self) -> Option<(u64, f32)> {
        self.input.map(|frames| self.split(frames + 1.0))
    }

    /// Takes note that the server has begun to run ticks without this player's input.
    pub(super) fn note_late_input(&mut self) {
        self.spare_frames = (self.spare_frames + SPARE_FRAMES_STEP).min(SPARE_FRAMES_MAX);
    }

    fn observe(&mut self, frame: f64) {
        // A world at rest is heard of less often, so each arrival then counts for more.
        let gap = frame - std::mem::replace(&mut self.newest, frame);
        let (gain, error) = ((GAIN * gap).min(0.5), frame - self.estimate);
        let bounded = error.clamp(-self.drift_max(), self.drift_max());
        // A quarter of the gain's square settles soonest without overshooting.
        self.speed = (self.speed + bounded * gain * gain / 4.0 / gap).clamp(SPEED_MIN, SPEED_MAX);
        if error == bounded {
            self.estimate += error * gain;
            self.jitter += (error.abs() - self.jitter) * gain;
        } else {
            self.estimate = frame;
        }
    }

    fn drift_max(&self) -> f64 {
        DRIFT_SECONDS_MAX * self.rate + 1.0
    }

    fn arriving(&self) -> f64 {
        self.estimate.min(self.newest + self.drift_max())
    }

    pub(super) fn delay_frames(&self) -> f64 {
        let least = DELAY_SENDS_MIN * self.send_interval;
        (least + 3.0 * self.jitter).min(DELAY_FRAMES_MAX.max(least + self.send_interval))
    }

    /// The first frame whose tick an input of this moment is likely to be in time for.
    pub(super) fn input_frame(&self, round_trip: Duration) -> u64 {
        (self.origin).saturating_add(
            (self.arriving() + self.lead(round_trip, self.update_seconds)).ceil() as u64,
        )
    }

    /// How many frames after its own a sample may be sent again and still be in time, at most.
    pub(super) fn slack_frames(&self, round_trip_jitter: Duration) -> u64 {
        let margin = self.lead(2 * round_trip_jitter, self.sample_seconds.0) + self.spare_frames;
        (margin + 3.0 * self.jitter).ceil() as u64 + 1
    }

    fn lead(&self, round_trip: Duration, wait_seconds: f64) -> f64 {
        let travel = (round_trip.as_secs_f64() + wait_seconds) * self.rate * self.speed;
        (travel + 3.0 * self.jitter).min(LEAD_SECONDS_MAX * self.rate)
    }
}
