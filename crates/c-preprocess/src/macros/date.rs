//! The calendar, for `__DATE__`, `__TIME__` and `__TIMESTAMP__`.

use std::time::SystemTime;

const SECONDS_A_DAY: u64 = 24 * 60 * 60;
/// From the first day of 1970.
const WEEKDAYS: [&str; 7] = ["Thu", "Fri", "Sat", "Sun", "Mon", "Tue", "Wed"];
const MONTHS: [&str; 12] = [
    "Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec",
];

/// Seconds since 1970, in UTC.
pub struct Moment(pub u64);

impl Moment {
    pub fn at(time: SystemTime) -> Self {
        let elapsed = time.duration_since(SystemTime::UNIX_EPOCH);
        Self(elapsed.unwrap_or_default().as_secs())
    }

    /// The month and day, as in `Jan  1`, and the year.
    fn day_and_year(&self) -> (String, u64) {
        let mut days = self.0 / SECONDS_A_DAY;
        let mut month = 0;
        let mut year = 1970;
        while days >= days_in(month, year) && year <= 9999 {
            days -= days_in(month, year);
            month = (month + 1) % 12;
            if month == 0 {
                year += 1;
            }
        }
        (format!("{} {:2}", MONTHS[month], days + 1), year)
    }

    pub fn date(&self) -> String {
        let (day, year) = self.day_and_year();
        format!("{day} {year}")
    }

    pub fn time(&self) -> String {
        let hours = self.0 / 3600 % 24;
        let minutes = self.0 / 60 % 60;
        let seconds = self.0 % 60;
        format!("{hours:02}:{minutes:02}:{seconds:02}")
    }

    pub fn timestamp(&self) -> String {
        let weekday = WEEKDAYS[(self.0 / SECONDS_A_DAY % 7) as usize];
        let (day, year) = self.day_and_year();
        format!("{weekday} {day} {} {year}", self.time())
    }
}

/// Months count from zero.
fn days_in(month: usize, year: u64) -> u64 {
    let is_leap = year.is_multiple_of(4) && (!year.is_multiple_of(100) || year.is_multiple_of(400));
    match month {
        1 if is_leap => 29,
        1 => 28,
        3 | 5 | 8 | 10 => 30,
        _ => 31,
    }
}

#[cfg(test)]
mod tests {
    use super::Moment;

    #[test]
    fn leap_days_are_counted() {
        assert_eq!(Moment(0).timestamp(), "Thu Jan  1 00:00:00 1970");
        assert_eq!(Moment(951_868_799).timestamp(), "Tue Feb 29 23:59:59 2000");
        assert_eq!(Moment(4_107_542_400).date(), "Mar  1 2100");
    }
}
