//! Writing the mail to a merchant. An account has no language, so it is in Portuguese and then in English.
//!
//! It names an endpoint by its host alone and quotes no reply, since a path, a query or a reply may hold a secret.

use askama::Template;
use lettre::Message;
use lettre::message::header::{HeaderName, HeaderValue};
use lettre::message::{Attachment, Mailbox, MultiPart, SinglePart};

use crate::model::{self, Language, email, message};
use crate::ops::merchants::accounts::Account;
use crate::ops::provider::{Addresses, Brand, Site};
use crate::outbound::host_of;
use crate::store::monitoring::incidents::{Incident, News};

const LANGUAGES: [Language; 2] = [Language::Portuguese, Language::English];

#[derive(Template)]
#[template(path = "mail/alert.html")]
pub struct Letter<'a> {
    brand: &'a Brand,
    pub account: &'a Account,
    items: Vec<Item>,
}

#[derive(Template)]
#[template(path = "mail/alert.txt")]
struct PlainText<'a> {
    letter: &'a Letter<'a>,
}

/// What is said of one webhook.
struct Item {
    headline: model::Message,
    description: Option<String>,
    sentences: Vec<model::Message>,
    link: Option<String>,
}

impl<'a> Letter<'a> {
    pub fn new(brand: &'a Brand, addresses: &Addresses, account: &'a Account, alerts: &[Incident]) -> Self {
        Self { brand, account, items: alerts.iter().map(|alert| Item::new(alert, addresses)).collect() }
    }

    pub fn to_message(&self, from: &Mailbox, recipients: &[String]) -> anyhow::Result<Message> {
        let name = from.name.clone().unwrap_or_else(|| self.brand.name().to_owned());
        let mut builder = Message::builder()
            .from(Mailbox::new(Some(name), from.email.clone()))
            .subject(self.subject())
            .message_id(Some(format!("<{}@{}>", uuid::Uuid::new_v4(), from.email.domain())))
            // This keeps out-of-office replies away.
            .raw_header(HeaderValue::new(HeaderName::new_from_ascii_str("Auto-Submitted"), "auto-generated".into()));
        for recipient in recipients {
            builder = builder.to(Mailbox::new(None, email::for_mail_server(recipient)?));
        }
        let text = SinglePart::plain(PlainText { letter: self }.render()?);
        let html = SinglePart::html(self.render()?);
        let body = MultiPart::alternative().singlepart(text);
        let body = match &self.brand.logo {
            Some(logo) => {
                let image =
                    Attachment::new_inline("logo".to_owned()).body(logo.bytes.to_vec(), logo.media_type.parse()?);
                body.multipart(MultiPart::related().singlepart(html).singlepart(image))
            }
            None => body.singlepart(html),
        };
        Ok(builder.multipart(body)?)
    }

    fn subject(&self) -> String {
        let headline = match &self.items[..] {
            [only] => only.headline.clone(),
            all => message!("mail-several", number = all.len()),
        };
        format!("[{}] {}", self.brand.name(), LANGUAGES.map(|language| headline.text(language)).join(" / "))
    }

    fn opening(&self, language: &Language) -> String {
        message!("mail-opening", name = self.account.name, id = self.account.id).text(*language)
    }

    fn closing(&self, language: &Language) -> String {
        message!("mail-closing", brand = self.brand.name()).text(*language)
    }

    fn link_label(&self, language: &Language) -> String {
        message!("mail-link").text(*language)
    }

    fn accent(&self) -> String {
        self.brand.color.map_or_else(|| "#0a6e65".to_owned(), |color| color.to_string())
    }
}

impl Item {
    fn new(alert: &Incident, addresses: &Addresses) -> Self {
        let host = host_of(&alert.url).unwrap_or_default();
        let time = alert.since.format("%Y-%m-%d %H:%M UTC");
        let (headline, sentences) = match alert.news {
            News::Gone => (message!("mail-gone", host), vec![message!("mail-gone-detail", time)]),
            News::Recovered => (message!("mail-recovered", host), vec![message!("mail-recovered-detail", time)]),
            News::Failing => {
                let cause = alert.last_error_kind.map(|kind| kind.describe(None));
                let sentences = [message!("mail-failing-detail", time)].into_iter().chain(cause).collect();
                (message!("mail-failing", host), sentences)
            }
        };
        let portal = addresses.origin(Site::Portal);
        let link = portal.map(|origin| Site::Portal.url(origin, &format!("/webhooks/{}", alert.webhook_id)));
        Self { headline, description: alert.description.clone(), sentences, link }
    }

    fn title(&self, language: &Language) -> String {
        self.headline.text(*language)
    }

    fn text(&self, language: &Language) -> String {
        self.sentences.iter().map(|sentence| sentence.text(*language)).collect::<Vec<_>>().join(" ")
    }
}
