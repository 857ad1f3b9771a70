//! Coalescing. A web is a set of virtual registers that are never live together, and share one register and one slot.

use smallvec::SmallVec;

use super::lives::{Lives, Mention, Point, Span};
use crate::x64::code::Code;
use crate::x64::register::{Class, Reg};

/// A web is known by one of its members, its leader.
#[derive(Default)]
pub struct Webs {
    leaders: Vec<Reg>,
    /// Each web's members form a ring.
    next: Vec<Reg>,
    webs: Vec<Web>,
}

#[derive(Default)]
pub struct Web {
    pub spans: SmallVec<[Span; 2]>,
    pub home: Home,
}

/// Where a web lives.
#[derive(Default)]
pub enum Home {
    #[default]
    Undecided,
    Whole(Reg),
    /// In these registers for these spans, which are sorted, and otherwise in its slot.
    Split(Vec<(Span, Reg)>),
}

impl Webs {
    #[inline]
    pub fn leader(&self, reg: Reg) -> Reg {
        self.leaders[reg.index()]
    }

    #[inline]
    pub fn of(&self, reg: Reg) -> &Web {
        &self.webs[self.leader(reg).index()]
    }

    pub fn of_mut(&mut self, reg: Reg) -> &mut Web {
        &mut self.webs[self.leaders[reg.index()].index()]
    }

    /// The leaders of the webs that are ever live.
    pub fn all(&self) -> impl Iterator<Item = Reg> {
        (0..self.webs.len())
            .filter(|&index| !self.webs[index].spans.is_empty())
            .map(Reg::new_virtual)
    }

    pub fn members(&self, leader: Reg) -> impl Iterator<Item = Reg> {
        std::iter::successors(Some(leader), move |member| {
            Some(self.next[member.index()]).filter(|&next| next != leader)
        })
    }

    /// The mentions of a web's members, but for the moves among them.
    pub fn mentions<'a>(
        &'a self,
        leader: Reg,
        lives: &'a Lives,
    ) -> impl Iterator<Item = &'a Mention> {
        let is_inside = move |partner: Reg| partner.is_virtual() && self.leader(partner) == leader;
        let mentions = self
            .members(leader)
            .flat_map(|member| lives.mentions(member));
        mentions.filter(move |mention| {
            mention.role.needs_register() || !mention.partner.is_some_and(is_inside)
        })
    }

    /// The physical register that holds `reg` at a point, unless it is in memory or has no home yet.
    #[inline]
    pub fn register(&self, reg: Reg, point: Point) -> Option<Reg> {
        if !reg.is_virtual() {
            return Some(reg);
        }
        match &self.of(reg).home {
            Home::Undecided => None,
            Home::Whole(physical) => Some(*physical),
            Home::Split(stays) => {
                let stay = stays.get(stays.partition_point(|(span, _)| span.end <= point))?;
                (stay.0.start <= point).then_some(stay.1)
            }
        }
    }

    pub fn compute(&mut self, code: &Code, lives: &Lives) {
        let regs = (0..code.virtuals.len()).map(Reg::new_virtual);
        self.leaders.clear();
        self.leaders.extend(regs.clone());
        self.next.clone_from(&self.leaders);
        self.webs.clear();
        self.webs.extend(regs.clone().map(|reg| Web {
            spans: SmallVec::from_slice(lives.spans(reg)),
            home: Home::Undecided,
        }));

        let class = |reg: Reg| -> Option<Class> {
            reg.is_virtual().then(|| code.virtuals[reg.index()].class)
        };
        let is_move = |mention: &&Mention| {
            mention.role.defines() && mention.partner.and_then(class) == class(mention.reg)
        };
        let mut moves = Vec::from_iter(lives.all_mentions.iter().filter(is_move));
        moves.sort_by(|one, other| other.frequency.total_cmp(&one.frequency));
        for mention in moves {
            self.join(mention.reg, mention.partner.expect("a move has two ends"));
        }
        regs.for_each(|reg| self.leaders[reg.index()] = self.find(reg));
    }

    fn find(&mut self, mut reg: Reg) -> Reg {
        while self.leader(reg) != reg {
            self.leaders[reg.index()] = self.leader(self.leader(reg));
            reg = self.leader(reg);
        }
        reg
    }

    fn join(&mut self, one: Reg, other: Reg) {
        let (mut small, mut large) = (self.find(one).index(), self.find(other).index());
        if self.webs[small].spans.len() > self.webs[large].spans.len() {
            (small, large) = (large, small);
        }
        let Ok([Web { spans: few, .. }, Web { spans: many, .. }]) =
            self.webs.get_disjoint_mut([small, large])
        else {
            return;
        };
        let place =
            |many: &[Span], span: &Span| many.partition_point(|earlier| earlier.end <= span.start);
        if few.iter().any(|span| {
            many.get(place(many, span))
                .is_some_and(|next| next.start < span.end)
        }) {
            return;
        }
        for mut span in few.drain(..) {
            let at = place(many, &span);
            if many.get(at).is_some_and(|next| next.start == span.end) {
                span.end = many.remove(at).end;
            }
            match many[..at].last_mut().filter(|last| last.end == span.start) {
                Some(last) => last.end = span.end,
                None => many.insert(at, span),
            }
        }
        self.leaders[small] = Reg::new_virtual(large);
        self.next.swap(small, large);
    }
}
