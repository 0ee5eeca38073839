//! Chooses a URL's proxy from the environment. An HTTP client's own reading of these variables
//! would go direct, without a word, when one is mistyped.

use hyper_util::client::proxy::matcher::Matcher;
use reqwest::Url;

const SCHEMES: [&str; 6] = ["http", "https", "socks4", "socks4a", "socks5", "socks5h"];
/// These hosts always go direct, because to a proxy they would mean its own machine.
const THIS_MACHINE: [&str; 3] = ["localhost", "127.0.0.1", "[::1]"];

#[derive(Debug)]
pub struct Proxy {
    /// The variable that names the proxy. Messages show it and not the URL, which may hold a
    /// password.
    pub variable: &'static str,
    pub url: Url,
}

/// The proxy for `target`, if it needs one. `environment` gives the value of a variable that is set
/// and not empty.
pub fn choose(
    target: &Url,
    environment: impl Fn(&str) -> Option<String>,
) -> Result<Option<Proxy>, String> {
    let first_of =
        |names: &[&'static str]| names.iter().find_map(|name| Some((*name, environment(name)?)));
    let names = match target.scheme() {
        "https" => ["https_proxy", "HTTPS_PROXY", "all_proxy", "ALL_PROXY"],
        _ => ["http_proxy", "HTTP_PROXY", "all_proxy", "ALL_PROXY"],
    };
    let Some((variable, value)) = first_of(&names) else {
        return Ok(None);
    };
    let (_, exempt) = first_of(&["no_proxy", "NO_PROXY"]).unwrap_or_default();
    if is_exempt(target, &exempt) {
        return Ok(None);
    }
    let value = value.trim();
    let scheme = if value.contains("://") { "" } else { "http://" };
    match Url::parse(&format!("{scheme}{value}")) {
        Ok(url) if url.has_host() && SCHEMES.contains(&url.scheme()) => {
            Ok(Some(Proxy { variable, url }))
        }
        _ => Err(format!(
            "{variable} is not a proxy's URL, such as http://proxy:3128; its scheme may be {}",
            SCHEMES.join(", ")
        )),
    }
}

fn is_exempt(target: &Url, no_proxy: &str) -> bool {
    if target.host_str().is_some_and(|host| THIS_MACHINE.contains(&host)) {
        return true;
    }
    // The matcher applies its list only where it has some proxy to give.
    let matcher = Matcher::builder().all("http://proxy").no(no_proxy.replace(' ', ","));
    let origin = target.origin().ascii_serialization().parse();
    origin.is_ok_and(|origin| matcher.build_lossy().intercept(&origin).is_none())
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The variable that decides, `direct`, or the complaint.
    fn route(target: &str, variables: &[(&str, &str)]) -> String {
        let environment =
            |name: &str| variables.iter().find(|pair| pair.0 == name).map(|pair| pair.1.to_owned());
        match choose(&target.parse().unwrap(), environment) {
            Ok(proxy) => proxy.map_or("direct", |proxy| proxy.variable).to_owned(),
            Err(complaint) => complaint,
        }
    }

    #[test]
    fn each_scheme_has_its_variable_and_lower_case_wins() {
        let mut set = vec![("HTTPS_PROXY", "a:1")];
        assert_eq!(route("http://hooks.example", &set), "direct");
        set.push(("ALL_PROXY", "socks5h://b"));
        assert_eq!(route("http://hooks.example", &set), "ALL_PROXY");
        assert_eq!(route("https://hooks.example", &set), "HTTPS_PROXY");
        set.push(("https_proxy", "http://me:pass@c:1/"));
        assert_eq!(route("https://hooks.example", &set), "https_proxy");
        assert_eq!(route("https://localhost:8443", &set), "direct");
    }

    #[test]
    fn no_proxy_takes_domains_and_networks() {
        let set = [("all_proxy", "a:1"), ("NO_PROXY", "corp.example, 10.0.0.0/8 fd00::/8")];
        for host in ["corp.example", "Chat.Corp.example:81", "10.1.2.3", "[fd00::1]"] {
            assert_eq!(route(&format!("http://{host}/x"), &set), "direct", "{host}");
        }
        for host in ["notcorp.example", "192.0.2.1"] {
            assert_eq!(route(&format!("http://{host}/x"), &set), "all_proxy", "{host}");
        }
    }

    #[test]
    fn a_mistyped_proxy_is_refused_where_it_would_be_used() {
        for value in ["sock5://me:hunter2@a:1", "a:port", "http://"] {
            let complaint = route("https://hooks.example", &[("HTTPS_PROXY", value)]);
            assert!(complaint.starts_with("HTTPS_PROXY is not") && !complaint.contains("hunter2"));
            let exempt = [("HTTPS_PROXY", value), ("no_proxy", "*")];
            assert_eq!(route("https://hooks.example", &exempt), "direct");
        }
    }
}
