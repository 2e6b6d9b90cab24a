//! The time zone and locale of the machine, as the C library finds them.

use std::path::Path;

use chrono::FixedOffset;
use tz::TimeZone;

use super::time::{in_range, unknown_time_zone};
use crate::source::World;
use crate::value::{DateTime, Outcome};

pub struct Local<'a>(pub &'a dyn World);

impl Local<'_> {
    /// The offset from UTC at an instant, and the zone's abbreviation then.
    fn zone_at(&self, seconds: i64) -> Outcome<(FixedOffset, String)> {
        let name = self.0.env("TZ");
        let name = name.as_deref().map_or("/etc/localtime", |name| name.trim_start_matches(':'));
        let zone = match self.0.read(&Path::new("/usr/share/zoneinfo").join(name)) {
            Ok(data) => TimeZone::from_tz_data(&data).map_err(|_| unknown_time_zone())?,
            Err(_) if matches!(name, "" | "UTC" | "UTC0" | "/etc/localtime") => TimeZone::utc(),
            Err(_) => return Err(unknown_time_zone()),
        };
        let found = zone.find_local_time_type(seconds).map_err(|_| unknown_time_zone())?;
        let name = Some(found.time_zone_designation()).filter(|name| !name.is_empty()).unwrap_or("UTC");
        Ok((FixedOffset::east_opt(found.ut_offset()).ok_or_else(unknown_time_zone)?, name.into()))
    }

    /// The local time at an instant, and the zone's abbreviation.
    pub fn at(&self, instant: chrono::DateTime<chrono::Utc>) -> Outcome<(DateTime, String)> {
        let (offset, name) = self.zone_at(instant.timestamp())?;
        Ok((DateTime { local: in_range(instant.naive_utc().checked_add_offset(offset))?, offset: Some(offset) }, name))
    }

    /// Reads a moment as local time. Around a change of the clocks, the earlier offset counts while it can.
    pub fn attach_offset(&self, moment: &DateTime) -> Outcome<DateTime> {
        let wall = moment.local.and_utc().timestamp();
        let holds =
            |offset: FixedOffset| Outcome::Ok(self.zone_at(wall - i64::from(offset.local_minus_utc()))?.0 == offset);
        let (before, after) = (self.zone_at(wall - 86_400)?.0, self.zone_at(wall + 86_400)?.0);
        Ok(DateTime { offset: Some(if !holds(before)? && holds(after)? { after } else { before }), ..*moment })
    }

    fn has_c_locale(&self) -> bool {
        let locale =
            ["LC_ALL", "LC_TIME", "LANG"].iter().find_map(|name| self.0.env(name).filter(|value| !value.is_empty()));
        locale.is_none_or(|locale| matches!(locale.split('.').next(), Some("C" | "POSIX")))
    }

    pub fn strftime(&self, moment: &DateTime, format: &str, zone_name: Option<&str>) -> Outcome<String> {
        let spelled = |format| moment.strftime(format).map(Some);
        DateTime::format_fields(format, |letter| match letter {
            'Z' if zone_name.is_some() => Ok(zone_name.map(str::to_owned)),
            's' => Ok(Some(self.attach_offset(moment)?.instant().and_utc().timestamp().to_string())),
            'c' if self.has_c_locale() => spelled("%a %b %e %T %Y"),
            'x' if self.has_c_locale() => spelled("%D"),
            'X' if self.has_c_locale() => spelled("%T"),
            'r' if self.has_c_locale() => spelled("%I:%M:%S %p"),
            _ => moment.field(letter),
        })
    }
}
