//! A uniform grid, rebuilt each tick by a counting sort.
//!
//! Units lie in one array in cell order, with what a search needs beside them. A search therefore
//! reads one slice for each row of cells, never touches the world and never allocates.

use bench_workloads::battle::{Aim, Field, PERSONAL_SPACE, Point, RANGE, Steering};

const CELL_SIZE: f32 = RANGE;

pub struct Grid<E> {
    cells_per_side: usize,
    /// Where each cell starts in `sorted`, and last where the final one ends.
    starts: Vec<u32>,
    sorted: Vec<Occupant<E>>,
    unsorted: Vec<(u32, Occupant<E>)>,
}

#[derive(Clone, Copy)]
struct Occupant<E> {
    position: Point,
    entity: E,
    serial: u32,
}

impl<E: Copy> Grid<E> {
    pub fn new(field: Field) -> Self {
        let cells_per_side = (field.side() / CELL_SIZE) as usize + 1;
        Self {
            cells_per_side,
            starts: vec![0; cells_per_side * cells_per_side + 1],
            sorted: Vec::new(),
            unsorted: Vec::new(),
        }
    }

    pub fn rebuild(&mut self, units: impl Iterator<Item = (E, Point, u32)>) {
        self.starts.fill(0);
        self.unsorted.clear();
        units.for_each(|(entity, position, serial)| {
            let cell = self.line(position[1]) * self.cells_per_side + self.line(position[0]);
            self.starts[cell] += 1;
            self.unsorted.push((
                cell as u32,
                Occupant {
                    position,
                    entity,
                    serial,
                },
            ));
        });
        let mut end = 0;
        for start in &mut self.starts {
            end += *start;
            *start = end;
        }
        match self.unsorted.first() {
            Some(&(_, filler)) => self.sorted.resize(self.unsorted.len(), filler),
            None => self.sorted.clear(),
        }
        for &(cell, occupant) in &self.unsorted {
            let start = &mut self.starts[cell as usize];
            *start -= 1;
            self.sorted[*start as usize] = occupant;
        }
    }

    #[inline]
    pub fn nearest_enemy(&self, position: Point, serial: u32) -> Option<E> {
        let mut aim = Aim::new(position, serial);
        self.visit(position, RANGE, |other| {
            aim.consider(other.entity, other.position, || other.serial)
        });
        aim.target
    }

    #[inline]
    pub fn steering(&self, position: Point) -> Steering {
        let mut steering = Steering::new(position);
        self.visit(position, PERSONAL_SPACE, |other| {
            steering.avoid(other.position)
        });
        steering
    }

    /// Visits the units of every cell that the square around `center` touches.
    #[inline(always)]
    fn visit(&self, center: Point, radius: f32, mut visit: impl FnMut(&Occupant<E>)) {
        let [left, top] = center.map(|axis| self.line(axis - radius));
        let [right, bottom] = center.map(|axis| self.line(axis + radius));
        for row in top..bottom + 1 {
            let first_cell = row * self.cells_per_side;
            let span = self.starts[first_cell + left] as usize
                ..self.starts[first_cell + right + 1] as usize;
            self.sorted[span].iter().for_each(&mut visit);
        }
    }

    /// The row or column of a coordinate. The outer cells take whatever lies beyond them.
    #[inline(always)]
    fn line(&self, coordinate: f32) -> usize {
        ((coordinate / CELL_SIZE) as u32 as usize).min(self.cells_per_side - 1)
    }
}
