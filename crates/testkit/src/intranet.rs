//! A site behind single sign-on, and its authenticator on another host.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use crate::{Hit, Pages, Response, Sandbox, Site};

const NAME_FIELD: &str = "<input id=username name=username>";
const PASSWORD_FIELD: &str = "<input id=password name=password type=password>";

/// How the authenticator asks.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum LoginForm {
    /// For the name and the password together, as Keycloak does.
    OneStep,
    /// For the name, and then for the password.
    TwoSteps,
    /// For both, and then for a code.
    SecondFactor,
    /// With fields and a button that only selectors can find: `#who`, `#word` and `#go`.
    Unusual,
}

/// Both hosts. Every page but robots.txt and the front door needs a ticket, which becomes the cookie `id`.
pub struct Intranet {
    pub site: Site,
    pub authenticator: Site,
    tickets: Tickets,
}

/// How many more pages each ticket is good for.
#[derive(Clone, Default)]
struct Tickets(Arc<Mutex<HashMap<String, u32>>>);

impl Intranet {
    pub const PASSWORD: &str = "correct-horse";
    /// Redirects everyone to `/0`.
    pub const FRONT_DOOR: &str = "/start";
    /// What every ticket begins with.
    pub const TICKET: &str = "ticket-of-entry-";

    /// Serves `pages`, with `{cookie}` in them replaced by the reader's. A login lasts for `lifetime` requests.
    pub fn serve(pages: &Pages, form: LoginForm, lifetime: u32) -> Self {
        let tickets = Tickets::default();
        let issuer = tickets.clone();
        let authenticator = Site::new(move |hit| authenticate(hit, form, || issuer.issue(lifetime)).after(40));
        let pages = pages.clone();
        let checker = tickets.clone();
        let login = authenticator.url("/realms/lab");
        let site = Site::new(move |hit| protect(hit, &pages, &checker, &login).after(10));
        Self { site, authenticator, tickets }
    }

    /// Gives later commands the account, with this password.
    pub fn equip(&self, sandbox: &mut Sandbox, password: &str) {
        sandbox.write("password", format!("{password}\n"));
        sandbox.set("SSO_USERNAME", "reader");
        sandbox.set("SSO_PASSWORD_FILE", "password");
        sandbox.set("SSO_LOGIN_HOSTS", &self.authenticator.host);
    }

    /// A Netscape cookie file of a login that lasts for this many requests.
    pub fn cookie_file(&self, lifetime: u32) -> String {
        format!("#HttpOnly_{}\tFALSE\t/\tFALSE\t0\tid\t{}\n", self.site.host, self.tickets.issue(lifetime))
    }

    /// How often a password, right or wrong, was sent.
    pub fn passwords_sent(&self) -> usize {
        self.authenticator.hits().iter().filter(|hit| String::from_utf8_lossy(&hit.body).contains("password=")).count()
    }
}

impl Tickets {
    fn issue(&self, lifetime: u32) -> String {
        let mut tickets = self.0.lock().unwrap();
        let ticket = format!("{}{}", Intranet::TICKET, tickets.len());
        tickets.insert(ticket.clone(), lifetime);
        ticket
    }

    fn spend(&self, ticket: &str) -> bool {
        self.0.lock().unwrap().get_mut(ticket).filter(|left| **left > 0).map(|left| *left -= 1).is_some()
    }
}

fn protect(hit: &Hit, pages: &Pages, tickets: &Tickets, login: &str) -> Response {
    let ticket = hit.headers.get("cookie").and_then(|cookie| cookie.strip_prefix("id=")).unwrap_or_default();
    if let Some((ticket, back)) = hit.target.strip_prefix("/callback?ticket=").and_then(|rest| rest.split_once("&to="))
    {
        Response::redirect(back).header("set-cookie", &format!("id={ticket}; Path=/; HttpOnly"))
    } else if hit.target == "/robots.txt" {
        Response::status(404)
    } else if hit.target == Intranet::FRONT_DOOR {
        Response::redirect("/0")
    } else if tickets.spend(ticket) {
        let response = pages.get(&hit.target);
        Response { body: String::from_utf8_lossy(&response.body).replace("{cookie}", ticket).into(), ..response }
    } else {
        Response::redirect(&format!("{login}?site={}&to={}", hit.headers["host"], hit.target))
    }
}

fn authenticate(hit: &Hit, form: LoginForm, issue: impl Fn() -> String) -> Response {
    let Some((site, back)) = hit.target.strip_prefix("/realms/lab?site=").and_then(|rest| rest.split_once("&to="))
    else {
        return Response::status(404);
    };
    let ask =
        |fields: &str| Response::html(format!("<form method=post>{fields}<button id=kc-login>Sign in</button></form>"));
    let posted = String::from_utf8_lossy(&hit.body);
    let is_right = posted == format!("username=reader&password={}", Intranet::PASSWORD);
    match form {
        LoginForm::SecondFactor if is_right => ask("<input name=otp>"),
        _ if is_right => Response::redirect(&format!("http://{site}/callback?ticket={}&to={back}", issue())),
        LoginForm::TwoSteps if posted == "username=reader" => {
            ask(&format!("<input type=hidden name=username value=reader>{PASSWORD_FIELD}"))
        }
        LoginForm::TwoSteps => ask(NAME_FIELD),
        LoginForm::OneStep | LoginForm::SecondFactor => ask(&format!("{NAME_FIELD}{PASSWORD_FIELD}")),
        LoginForm::Unusual => Response::html(
            "<form method=post><textarea id=who name=username></textarea><input id=word name=password>\
             <span id=go onclick='this.parentNode.submit()'>Sign in</span></form>",
        ),
    }
}
