//! Tests a `Vec2` grid's points eight at a time.
//!
//! Rows of cells are short and of every length, so a loop over their entries mispredicts its end. A
//! *window* of eight usually holds a whole row, and three hold a whole search. Each lane does the
//! scalar test's arithmetic in the same order, so the answer is the same.
#![allow(unsafe_code)]

use super::cells::{Area, Lattice};
use super::hits::{Bases, Hits, ROW_ENTRIES_MAX, WINDOW};
use super::table::Place;
use super::{Point, Table};
use crate::cpu::{has_avx2, prefetch};
use crate::primitives::Vec2;
use core::any::{Any, TypeId};
use core::arch::x86_64::*;
use core::ops::Range;

/// Further than this many cells from the origin, an `f32` is too coarse to pick cells with.
const CELLS_MAX: i32 = 1 << 14;

/// A smaller grid is likely to be in cache.
const PREFETCHED_ENTRIES_MIN: usize = 1 << 14;
/// So many rows take about as long as a load from memory.
const LEAD_ROWS: usize = 4;

/// For each set of a window's lanes, their numbers packed at the front, a byte each.
static PACKED_LANES: [u64; 256] = {
    let (mut table, mut lanes) = ([0; 256], 1_usize);
    while lanes < 256 {
        table[lanes] = table[lanes & (lanes - 1)] << 8 | lanes.trailing_zeros() as u64;
        lanes += 1;
    }
    table
};

/// Picks the cells of a small search in `f32`, with a margin for its rounding.
#[derive(Clone, Copy)]
pub(super) struct Plane {
    /// The largest radius that mostly stays within two rows, and within three.
    radii: [f64; 2],
    cells_per_unit: f32,
    /// For left, top, right and bottom: from cells of the lattice to those of the area.
    offsets: [f32; 4],
    last_cells: [f32; 4],
    width: usize,
}

impl Plane {
    /// For an area with a bucket for each cell. It pads the buckets' `starts` with two empty rows.
    pub(super) fn new<P: Point>(
        lattice: Lattice,
        area: Area,
        starts: &mut Vec<u32>,
    ) -> Option<Self> {
        let corners = area.low.into_iter().chain(area.high);
        let furthest = corners.map(i32::abs).max().filter(|&it| it < CELLS_MAX)?;
        let is_plane = TypeId::of::<P>() == TypeId::of::<Vec2>();
        if !(is_plane && has_avx2() && (1e-6..1e12).contains(&lattice.cell_size)) {
            return None;
        }
        let (width, count, margin) = (
            area.extent(0),
            area.cell_count(),
            (furthest + 1) as f32 * 2e-6,
        );
        starts.resize(count + 2 * width + 1, starts[count]);
        Some(Self {
            radii: [0.5, 1.25].map(|cells| cells * lattice.cell_size),
            cells_per_unit: lattice.cells_per_unit as f32,
            offsets: [(0, -margin), (1, -margin), (0, margin), (1, margin)]
                .map(|(axis, margin)| 0.5 - area.low[axis] as f32 + margin),
            last_cells: [0, 1, 0, 1].map(|axis| (area.extent(axis) - 1) as f32),
            width,
        })
    }
}

impl<P: Point> Table<P> {
    #[inline(always)]
    fn as_vec2(&self, center: P) -> Option<(&Table<Vec2>, Vec2)> {
        let table = (self as &dyn Any).downcast_ref();
        table.zip((&center as &dyn Any).downcast_ref().copied())
    }

    /// The hits of a search, if it has up to three short rows.
    #[inline(always)]
    pub(super) fn search_windows(&self, center: P, radius: f64, bases: &mut Bases) -> Option<u64> {
        let (table, center) = self.as_vec2(center).filter(|_| radius >= 0.0)?;
        // As one number, it stays in one vector register.
        let (plane, center) = (table.plane.as_ref()?, bytemuck::cast(center));
        // SAFETY: there is a plane only if the processor has the features.
        unsafe {
            if radius <= plane.radii[0] {
                search::<2>(table, plane, center, radius as f32, bases)
            } else if radius <= plane.radii[1] {
                search::<3>(table, plane, center, radius as f32, bases)
            } else {
                None
            }
        }
    }

    /// Rows run in order and mostly search around themselves, so this asks for what the searches of
    /// the rows after `slot` will read: first their buckets, and later their entries.
    #[inline(always)]
    pub(in crate::index) fn look_ahead(&self, slot: u32) {
        let Some(plane) = self
            .plane
            .as_ref()
            .filter(|_| self.len() >= PREFETCHED_ENTRIES_MIN)
        else {
            return;
        };
        let Some(&[near, .., far]) = self
            .places
            .get(slot as usize + LEAD_ROWS..=slot as usize + 2 * LEAD_ROWS)
        else {
            return;
        };
        for row in 0..3 {
            let corner = |place: Place| {
                (place.bucket as usize + row * plane.width).wrapping_sub(plane.width + 1)
            };
            prefetch(self.starts.as_ptr().wrapping_add(corner(far)));
            if let Some(&start) = self.starts.get(corner(near)) {
                prefetch(self.points.as_ptr().wrapping_add(start as usize));
                prefetch(self.points.as_ptr().wrapping_add(start as usize + WINDOW));
                prefetch(self.entities.as_ptr().wrapping_add(start as usize + 1));
            }
        }
    }

    /// Does what `gather_within` does, or returns false if this grid or processor is not for it.
    #[inline(always)]
    pub(super) fn gather_windows(
        &self,
        range: Range<usize>,
        hits: &mut Hits,
        center: P,
        radius: f64,
    ) -> bool {
        let plane = self
            .as_vec2(center)
            .filter(|_| range.len() > 1 && has_avx2());
        // SAFETY: the processor has the features.
        plane
            .map(|(table, center)| unsafe { gather(table, range, hits, center, radius as f32) })
            .is_some()
    }
}

/// Returns the hits if the search fits two windows for each of `ROWS` rows. `plane` is the table's.
#[target_feature(enable = "avx2,bmi1,bmi2,popcnt")]
#[inline]
fn search<const ROWS: usize>(
    table: &Table<Vec2>,
    plane: &Plane,
    center: f64,
    radius: f32,
    bases: &mut Bases,
) -> Option<u64> {
    let (center, limit) = (splat(center), _mm256_set1_ps(radius * radius));
    let reach = _mm_set1_ps(radius * plane.cells_per_unit);
    let reach = _mm_mul_ps(reach, _mm_setr_ps(-1.000_01, -1.000_01, 1.000_01, 1.000_01));
    let cells = _mm_mul_ps(
        _mm256_castps256_ps128(center),
        _mm_set1_ps(plane.cells_per_unit),
    );
    let cells = _mm_add_ps(cells, _mm_add_ps(bytemuck::cast(plane.offsets), reach));
    // A NaN becomes 0.
    let cells = _mm_min_ps(
        _mm_max_ps(cells, _mm_setzero_ps()),
        bytemuck::cast(plane.last_cells),
    );
    let [left, top, right, bottom] =
        bytemuck::cast::<_, [u32; 4]>(_mm_cvttps_epi32(cells)).map(|it| it as usize);
    if bottom - top >= ROWS {
        return None;
    }
    // A row below the search has no hit, and is quicker to test than to leave out.
    let (mut rows, mut longest) = ([(0, 0); ROWS], 0);
    for row in 0..ROWS {
        // SAFETY: the corners are in the area, and `Plane::new` has added two rows.
        let (start, end) = unsafe {
            let starts = table.starts.as_ptr().add((top + row) * plane.width);
            (*starts.add(left), *starts.add(right + 1))
        };
        bases[row] = start.wrapping_sub((row * ROW_ENTRIES_MAX) as u32);
        (rows[row], longest) = ((start, end - start), longest.max(end - start));
    }
    let mut hits = 0;
    for first in [0, WINDOW] {
        for (row, &(start, length)) in rows.iter().enumerate() {
            // SAFETY: a start is at most the number of entries.
            let lanes = unsafe { test(table, start as usize + first, center, limit) };
            hits |= _bzhi_u64(u64::from(lanes) << first, length) << (row * ROW_ENTRIES_MAX);
        }
        if longest as usize <= first + WINDOW {
            return Some(hits);
        }
    }
    None
}

#[target_feature(enable = "avx2,bmi1,bmi2,popcnt")]
fn gather(table: &Table<Vec2>, range: Range<usize>, hits: &mut Hits, center: Vec2, radius: f32) {
    assert!(range.end <= table.entities.len());
    hits.reserve(range.len() + WINDOW);
    let (center, limit) = (
        splat(bytemuck::cast(center)),
        _mm256_set1_ps(radius * radius),
    );
    for first in range.clone().step_by(WINDOW) {
        // SAFETY: the range is among the entries.
        let lanes = unsafe { test(table, first, center, limit) };
        let lanes = _bzhi_u32(lanes, (range.end - first).min(WINDOW) as u32) as u8;
        let packed =
            _mm256_cvtepu8_epi32(_mm_cvtsi64_si128(PACKED_LANES[usize::from(lanes)] as i64));
        let indexes: [u32; WINDOW] =
            bytemuck::cast(_mm256_add_epi32(packed, _mm256_set1_epi32(first as i32)));
        hits.indexes[hits.count..][..WINDOW].copy_from_slice(&indexes);
        hits.count += lanes.count_ones() as usize;
    }
}

#[target_feature(enable = "avx2")]
#[inline]
fn splat(point: f64) -> __m256 {
    _mm256_castpd_ps(_mm256_set1_pd(point))
}

/// A bit for each point of a window whose squared distance is within `limit`.
///
/// # Safety
/// `first` is at most a window past the entries.
#[target_feature(enable = "avx2")]
#[inline]
unsafe fn test(table: &Table<Vec2>, first: usize, center: __m256, limit: __m256) -> u32 {
    // SAFETY: two windows of padding follow the entries.
    let [low, high] = unsafe {
        table
            .points
            .as_ptr()
            .add(first)
            .cast::<[__m256; 2]>()
            .read_unaligned()
    };
    let (low, high) = (_mm256_sub_ps(low, center), _mm256_sub_ps(high, center));
    let squares = _mm256_hadd_ps(_mm256_mul_ps(low, low), _mm256_mul_ps(high, high));
    // That works within each half of a vector, which this undoes.
    let squares = _mm256_castpd_ps(_mm256_permute4x64_pd::<0b11_01_10_00>(_mm256_castps_pd(
        squares,
    )));
    _mm256_movemask_ps(_mm256_cmp_ps::<_CMP_LE_OQ>(squares, limit)) as u32
}
