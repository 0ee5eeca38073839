//! Java's names for time zones.

use crate::calendar::Zone;
use crate::text;
use crate::text::{Text, excerpt};

/// The short ids of `java.time.ZoneId` that are not also names in the zone database.
const SHORT_IDS: &str = "ACT=Australia/Darwin AET=Australia/Sydney \
    AGT=America/Argentina/Buenos_Aires ART=Africa/Cairo AST=America/Anchorage \
    BET=America/Sao_Paulo BST=Asia/Dhaka CAT=Africa/Harare CNT=America/St_Johns \
    CST=America/Chicago CTT=Asia/Shanghai EAT=Africa/Addis_Ababa ECT=Europe/Paris \
    IET=America/Indiana/Indianapolis IST=Asia/Kolkata JST=Asia/Tokyo MIT=Pacific/Apia \
    NET=Asia/Yerevan NST=Pacific/Auckland PLT=Asia/Karachi PNT=America/Phoenix \
    PRT=America/Puerto_Rico PST=America/Los_Angeles SST=Pacific/Guadalcanal \
    VST=Asia/Ho_Chi_Minh";

pub fn of_java(name: &str) -> Result<Zone, Text> {
    let short = SHORT_IDS.split(' ').find_map(|pair| pair.strip_prefix(name)?.strip_prefix('='));
    let hours = || name.strip_prefix("GMT")?.trim_end_matches(":00").parse::<i8>().ok();
    // The zone database counts its offsets westwards.
    let fixed = || Zone::named(&format!("Etc/GMT{:+}", -i16::from(hours()?)));
    Zone::named(short.unwrap_or(name)).or_else(fixed).ok_or_else(|| {
        text!("The time zone \"{}\" is unknown.", "Die Zeitzone „{}“ ist unbekannt.", excerpt(name))
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::clock::{Duration, Timestamp};

    #[test]
    fn java_names_keep_their_offset() {
        for (name, hours) in [("US/Pacific", -8), ("PST", -8), ("GMT-2", -2), ("GMT+03:00", 3)] {
            assert_eq!(
                of_java(name).unwrap().offset(Timestamp(0)),
                Duration::hours(hours),
                "{name}"
            );
        }
        assert!(SHORT_IDS.split(' ').all(|pair| of_java(&pair[..3]).is_ok()));
        assert!(of_java("GMT+05:30").is_err());
    }
}
