//! From coordinates to cells, and from cells to the buckets that entries are sorted by.

use core::ops::Range;

use super::Point;
use crate::index::topic::{Cell, hash};

/// Cells further out are merged into the outermost, so that differences of cells fit an `i32`.
const CELL_MAX: i32 = (1 << 30) - 1;

/// How many cells of a row share a hash, and so lie side by side.
const RUN: usize = 32;

/// Divides space into cells.
///
/// A query is exact because `along` never decreases as its argument grows: whatever the rounding,
/// a point between two coordinates is in a cell between theirs.
#[derive(Clone, Copy)]
pub(super) struct Lattice {
    pub cell_size: f64,
    pub cells_per_unit: f64,
}

impl Lattice {
    pub fn new(cell_size: f32) -> Self {
        let usable = cell_size > 0.0 && cell_size.is_finite();
        let cell_size = if usable { f64::from(cell_size) } else { 1.0 };
        Self {
            cell_size,
            cells_per_unit: cell_size.recip(),
        }
    }

    #[inline]
    pub fn cell<P: Point>(self, point: P) -> Cell {
        self.cell_at::<P>(point.coordinates(), 0.0)
    }

    /// The same, for an area that holds the cell. This vectorises, where constant limits become branches.
    #[inline(always)]
    fn cell_in<P: Point>(self, area: Area, point: P) -> Cell {
        let mut cell = [0; 3];
        for (axis, at) in point.coordinates().into_iter().enumerate().take(P::AXES) {
            cell[axis] = self.along_between(at, area.low[axis], area.high[axis]);
        }
        cell
    }

    /// The cells that can hold a point within `radius` of `center`.
    #[inline]
    pub fn around<P: Point>(self, center: P, radius: f64) -> Area {
        let reach = P::reach(radius);
        if reach == f64::INFINITY {
            return Area::everywhere::<P>();
        }
        let center = center.coordinates();
        Area {
            low: self.cell_at::<P>(center, -reach),
            high: self.cell_at::<P>(center, reach),
        }
    }

    /// Those cells, moved into `area` and counted from its low corner.
    #[inline(always)]
    pub fn around_in<P: Point>(self, area: Area, center: P, radius: f64) -> Area {
        let (reach, center) = (P::reach(radius), center.coordinates());
        let mut cells = Area {
            low: [0; 3],
            high: [0; 3],
        };
        for (axis, center) in center.into_iter().enumerate().take(P::AXES) {
            let (first, last) = (f64::from(area.low[axis]), f64::from(area.high[axis]));
            // An infinite centre and reach make a NaN, which goes to the corner's own side.
            let low = at_most(
                at_least((center - reach) * self.cells_per_unit, first),
                last,
            );
            let high = at_least(at_most((center + reach) * self.cells_per_unit, last), first);
            cells.low[axis] = rounded(low) - area.low[axis];
            cells.high[axis] = rounded(high) - area.low[axis];
        }
        cells
    }

    /// The cells of the box with these corners.
    #[inline]
    pub fn between<P: Point>(self, min: P, max: P) -> Area {
        Area {
            low: self.cell(min),
            high: self.cell(max),
        }
    }

    /// The least box of cells that holds all of the points.
    #[inline]
    pub fn around_all<P: Point>(self, points: impl Iterator<Item = P>) -> Area {
        let (mut low, mut high) = ([f64::INFINITY; 3], [f64::NEG_INFINITY; 3]);
        for point in points.map(P::coordinates) {
            for axis in 0..P::AXES {
                // A NaN is in the lowest cell.
                low[axis] = at_most(at_least(point[axis], f64::MIN), low[axis]);
                high[axis] = at_least(point[axis], high[axis]);
            }
        }
        Area {
            low: self.cell_at::<P>(low, 0.0),
            high: self.cell_at::<P>(high, 0.0),
        }
    }

    #[inline]
    fn cell_at<P: Point>(self, [x, y, z]: [f64; 3], shift: f64) -> Cell {
        let z = if P::AXES == 3 {
            self.along(z + shift)
        } else {
            0
        };
        [self.along(x + shift), self.along(y + shift), z]
    }

    /// The least and the greatest coordinate of the cells from `first` to `last`, but for rounding.
    #[inline]
    pub fn span(self, first: i32, last: i32) -> [f64; 2] {
        [(first, -0.5), (last, 0.5)].map(|(cell, side): (i32, f64)| {
            if f64::from(cell) * side.signum() >= f64::from(CELL_MAX) {
                side * f64::INFINITY
            } else {
                (f64::from(cell) + side) * self.cell_size
            }
        })
    }

    #[inline]
    pub fn along(self, coordinate: f64) -> i32 {
        self.along_between(coordinate, -CELL_MAX, CELL_MAX)
    }

    #[inline(always)]
    fn along_between(self, coordinate: f64, first: i32, last: i32) -> i32 {
        let cells = at_least(coordinate * self.cells_per_unit, first.into());
        rounded(at_most(cells, last.into()))
    }
}

/// One instruction, unlike `f64::max`. A NaN gives the bound.
#[inline(always)]
fn at_least(value: f64, bound: f64) -> f64 {
    if value > bound { value } else { bound }
}

#[inline(always)]
fn at_most(value: f64, bound: f64) -> f64 {
    if value < bound { value } else { bound }
}

#[inline(always)]
fn rounded(cells: f64) -> i32 {
    // Adding this leaves the nearest integer in the low bits. `floor` would be a library call on
    // baseline x86-64.
    const ROUNDER: f64 = (3_u64 << 51) as f64;
    (cells + ROUNDER).to_bits() as i32
}

/// A box of cells, both corners included.
#[derive(Clone, Copy)]
pub(super) struct Area {
    pub low: Cell,
    pub high: Cell,
}

impl Area {
    pub const EMPTY: Self = Self {
        low: [CELL_MAX; 3],
        high: [-CELL_MAX; 3],
    };

    #[cold]
    pub fn everywhere<P: Point>() -> Self {
        let high = core::array::from_fn(|axis| if axis < P::AXES { CELL_MAX } else { 0 });
        Self {
            low: high.map(|number| -number),
            high,
        }
    }

    #[inline]
    pub fn including(self, cell: Cell) -> Self {
        Self {
            low: core::array::from_fn(|axis| self.low[axis].min(cell[axis])),
            high: core::array::from_fn(|axis| self.high[axis].max(cell[axis])),
        }
    }

    #[inline]
    pub fn intersection(self, other: Self) -> Self {
        Self {
            low: core::array::from_fn(|axis| self.low[axis].max(other.low[axis])),
            high: core::array::from_fn(|axis| self.high[axis].min(other.high[axis])),
        }
    }

    #[inline]
    pub fn extent(self, axis: usize) -> usize {
        (self.high[axis] - self.low[axis] + 1).max(0) as usize
    }

    /// Saturates.
    #[inline]
    pub fn cell_count(self) -> usize {
        self.extent(0)
            .saturating_mul(self.extent(1))
            .saturating_mul(self.extent(2))
    }

    /// Calls `visit` with the y and z of each row of cells.
    #[inline(always)]
    pub fn for_each_row(self, mut visit: impl FnMut(i32, i32)) {
        for z in self.low[2]..self.high[2] + 1 {
            for y in self.low[1]..self.high[1] + 1 {
                visit(y, z);
            }
        }
    }
}

/// Gives each cell a bucket, such that neighbours along x have neighbouring buckets.
#[derive(Clone, Copy)]
pub(super) enum Buckets {
    /// One for every cell of the box around the entries, row by row.
    Dense {
        area: Area,
        width: usize,
        height: usize,
    },
    /// For entries too scattered for that. Far-apart cells may share a bucket.
    Hashed { mask: usize },
}

impl Buckets {
    pub const NONE: Self = Self::Dense {
        area: Area::EMPTY,
        width: 0,
        height: 0,
    };

    pub fn new(area: Area, entry_count: usize) -> Self {
        if area.cell_count() <= Self::count_max(entry_count) {
            Self::Dense {
                area,
                width: area.extent(0),
                height: area.extent(1),
            }
        } else {
            Self::Hashed {
                mask: (2 * entry_count).next_power_of_two() - 1,
            }
        }
    }

    /// The most buckets that this many entries get.
    pub fn count_max(entry_count: usize) -> usize {
        8 * entry_count + 2 * RUN
    }

    pub fn count(&self) -> usize {
        match *self {
            Self::Dense { area, .. } => area.cell_count(),
            Self::Hashed { mask } => mask + RUN,
        }
    }

    /// The bucket of a cell in the area given to `new`.
    #[inline(always)]
    pub fn of(&self, [x, y, z]: Cell) -> usize {
        match *self {
            Self::Dense {
                area: Area { low, .. },
                width,
                height,
            } => {
                ((z - low[2]) as usize * height + (y - low[1]) as usize) * width
                    + (x - low[0]) as usize
            }
            Self::Hashed { mask } => (hash([x >> RUN.ilog2(), y, z]) & mask) + x as usize % RUN,
        }
    }

    /// Adds the bucket of each point to a list.
    #[inline]
    pub fn extend<P: Point>(
        self,
        list: &mut Vec<u32>,
        lattice: Lattice,
        points: impl Iterator<Item = P>,
    ) {
        match self {
            Self::Dense { area, .. } => {
                list.extend(points.map(move |it| self.of(lattice.cell_in(area, it)) as u32));
            }
            Self::Hashed { .. } => list.extend(points.map(|it| self.of(lattice.cell(it)) as u32)),
        }
    }

    /// Calls `visit` with runs of buckets that together cover `wanted`. Hashed runs may overlap.
    #[inline(always)]
    pub fn cover(&self, wanted: Area, entry_count: usize, mut visit: impl FnMut(Range<usize>)) {
        match *self {
            Self::Dense { area, .. } => {
                let wanted = wanted.intersection(area);
                let width = wanted.extent(0);
                if width > 0 {
                    wanted.for_each_row(
                        #[inline(always)]
                        |y, z| {
                            let bucket = self.of([wanted.low[0], y, z]);
                            visit(bucket..bucket + width);
                        },
                    );
                }
            }
            Self::Hashed { .. } if wanted.cell_count() > entry_count => visit(0..self.count()),
            Self::Hashed { .. } => wanted.for_each_row(
                #[inline(always)]
                |y, z| {
                    let mut x = wanted.low[0];
                    while x <= wanted.high[0] {
                        let run_last = wanted.high[0].min(x | (RUN as i32 - 1));
                        let bucket = self.of([x, y, z]);
                        visit(bucket..bucket + (run_last - x) as usize + 1);
                        x = run_last + 1;
                    }
                },
            ),
        }
    }
}
