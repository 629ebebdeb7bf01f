import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

import polytopic
from polytopic import TextSettings
from polytopic.text.encoder import openings
from polytopic.text.mail import blank_mail
from support import LANGUAGES, demo, texts_of

BODY = {
    "en": "My card was declined at the till.",
    "fr": "Ma carte a été refusée en caisse.",
    "de": "Meine Karte wurde an der Kasse abgelehnt.",
    "es": "Mi tarjeta fue rechazada en la caja.",
    "it": "La mia carta è stata rifiutata alla cassa.",
    "hi": "मेरा कार्ड दुकान पर नहीं चला।",
}
FRAMES = {
    "en": [
        "Dear Mr. Evans,\n\nI hope you are well. {}\n\nThanks in advance.\n\nKind regards,\nAnn Lee\nHead of Sales",
        "Hi team, my name is Ann Lee and {} Thanks, Ann",
        "Hi Tom {} Cheers Ann Sent from my iPhone",
        "hi tom,\n{}\nthanks\nann",
        "Hello, Tom!\r\n\r\n{}\r\n\r\nOnwards and upwards,\r\nAnn Lee\r\nTel: 0113 496 0000\r\nFax: 0113 496 0001",
        "{}\n\nOn Tue, 4 Mar 2025 at 09:12, Tom Evans <\ntom@bank.example> wrote:\n\n> Your loan is approved.",
        "<p>{}</p><div>On 4 March 2025, Tom wrote:</div><blockquote>Your loan is approved.</blockquote>",
        "{}\n> Your loan is approved.\n\n-- \nAnn Lee, who bakes the best bread",
        "{}\n-----Original Message-----\nFrom: Tom\nSent: today\nSubject: Loan\n\nYour loan is approved.",
        "{} From: Tom Evans Sent: 4 March 2025 To: Ann Lee Subject: Loan Your loan is approved.",
        "From: Ann Lee <ann@mail.example>\nTo: Tom Evans\nDate: 4 March\nSubject: Re: {}\n\nThanks,\nAnn",
        "Name: Ann Lee | Email: ann@mail.example | Message: {}",
        "FYI\n\nBegin forwarded message:\n\nFrom: Ann Lee\nTo: Tom\n\nDear Tom,\n{}\nRegards,\nAnn",
        "From: Tom Evans\nSent: 4 March\n\nFYI\n\nFrom: Ann Lee\nSent: 3 March\n\n{}",
        "On 4 March 2025, Ann Lee wrote:\n> Dear Tom,\n> {}\n> Regards,\n> Ann",
        "Tom, {}",
        "{}\nV/r,\nJohn Ortega\n\nSent from my Verizon, Samsung Galaxy smartphone",
        "{}\n\nThe content of this email is confidential and intended for the recipient only.",
        "Hi Tom,\n\nthis is Kim Lee. {}",
        "This is Kim Lee and {}",
        "Hello, I am Oluwaseun Okafor. {}\nThanks,\nOluwaseun",
        "Hey guys, Kim Lee here. {} Cheers, Kim",
        "Hello,\nI am writing because {}\nRespectfully,\nKim Lee (she/her)",
        "{}\nKind regards\nKim Lee\n\nHalden Ltd is registered in England and Wales, company no. 0123456.",
        "CAUTION: This email originated from outside of the organization. "
        "Do not click links or open attachments unless you recognize the sender.\n\nHi there\n\n{}",
        "##- Please type your reply above this line -##\n\nThanks Tom.\n\n{}\n\nKim Lee",
        "{}\n\n##- Please type your reply above this line -##\n\nYour loan is approved.",
        "{}\n> Your loan is approved.\n\nThis email is confidential and meant only for the person named above.",
    ],
    "fr": [
        "Bonjour Madame Dupont,\n\nJ’espère que vous allez bien. {}\n\nMerci d'avance.\nCordialement,\nLuc de Vries",
        "Madame, Monsieur,\nJe m'appelle Luc Petit. {}\n"
        "Veuillez agréer, Madame, Monsieur, mes salutations distinguées.\nLuc",
        "{} Cdlt Luc\n\nEnvoye de mon iPhone\n\n"
        "Le 4 mars 2025 à 09:12, Léa <lea@banque.example> a écrit :\n> Prêt accordé.",
        "{}\n\nDe : Léa Dupont\nEnvoyé : mardi 4 mars 2025\nÀ : Luc\nObjet : Prêt\n\nPrêt accordé.",
        "Nom : Petit\nPrénom : Luc\nCourriel : luc@mail.example\nMessage : {}",
        "{}\nRecevez, Monsieur, mes sincères salutations.\nInès Benali",
        "Bonjour,\nJe suis Luc Petit. {}\nJe reste à votre disposition pour tout complément d'information.\nLuc",
    ],
    "de": [
        "Sehr geehrte Damen und Herren,\n\nmein Name ist Jan Weiß. {}\n\nMit freundlichen Gruessen\nJan Weiß\nBau GmbH",
        "Liebes Sparkassen-Team, {} Vielen Dank im Voraus! LG Jan",
        "Guten Tag Frau Dr. Müller,\n{}\n\nVon meinem iPhone gesendet",
        "{}\n\nAm 04.03.2025 um 09:12 schrieb Eva Müller <eva@bank.example>:\n> Ihr Kredit ist bewilligt.",
        "{}\n\nVon: Eva Müller\nGesendet: Dienstag, 4. März 2025\nAn: Jan\nBetreff: Kredit\n\nKredit bewilligt.",
        "Moin,\nhier ist Uwe Weiß. {}\n\nViele Grüße aus Köln\nUwe Weiß",
        "{}\n\nMit freundlichen Grüßen / Best regards\n\ni. A. Uwe Weiß\nEinkauf",
        "{}\nIch bedanke mich im Voraus und verbleibe\nmit freundlichen Grüßen\nUwe",
    ],
    "es": [
        "Estimada Sra. García:\n\nMe llamo Ana de la Cruz. {}\n\nQuedo a la espera de su respuesta.\nUn saludo,\nAna",
        "¡Hola! Buenos dias, {} Muchas gracias, Ana Ruiz",
        "{}\n\nEl mar, 4 mar 2025 a las 9:12, Luis (<luis@banco.example>) escribió:\n> Préstamo concedido.",
        "Nombre: Ana Ruiz\nTeléfono: 600 000 000\nMensaje: {}",
        "{}\nAgradezco de antemano su ayuda.\nSlds.\nIker",
        "A quien corresponda:\n\nLe escribe Ana Ruiz. {}\nAtte.\nAna Ruiz",
    ],
    "it": [
        "Gentile Sig.ra Rossi,\nmi chiamo Luca Neri e {}\n"
        "In attesa di un vostro riscontro, porgo cordiali saluti.\nLuca Neri",
        "Buongiorno a tutti, {} Grazie mille, Luca\nInviato da iPhone",
        "{}\n\nIl giorno mar 4 mar 2025 alle ore 09:12 Eva <eva@banca.example> ha scritto:\n> Prestito concesso.",
        "{}\nRingraziandovi anticipatamente, porgo cordiali saluti.\nUgo Ferri",
        "Salve, sono Luca Neri. {}\nResto a disposizione per eventuali chiarimenti.\nCordiali saluti\nLuca\n\n"
        "Rispetta l'ambiente: non stampare questa mail se non è necessario.",
    ],
    "hi": [
        "प्रिय श्री शर्मा जी,\n\nमेरा नाम राहुल वर्मा है। {}\n\nधन्यवाद,\nराहुल वर्मा",
        "नमस्ते टीम, {} सादर, राहुल वर्मा",
        "{}\n\nमंगल, 4 मार्च 2025 को 9:12 बजे सीमा <s@bank.example> ने लिखा:\n> आपका ऋण मंज़ूर हुआ।",
        "नाम: राहुल वर्मा\nईमेल: r@mail.example\nसंदेश: {}",
        "महोदय,\nसविनय निवेदन है कि {}\nआपकी अति कृपा होगी।\nभवदीय,\nराहुल वर्मा",
        "सर जी नमस्कार\nमैं राहुल वर्मा बोल रहा हूँ। {}\nसधन्यवाद\nराहुल\n\nयह ईमेल केवल इच्छित प्राप्तकर्ता के लिए है।",
        "राहुल जी, {}",
        "{}\nआपका शुभचिंतक,\nगौरव यादव",
    ],
}


def forms(text, lang="en", **settings):
    return polytopic.analyse([text], lang, TextSettings(**settings))["form"].to_pylist()


@pytest.mark.parametrize(("lang", "frame"), [(lang, frame) for lang in FRAMES for frame in FRAMES[lang]])
def test_only_the_body_has_tokens(lang, frame):
    assert forms(frame.format(BODY[lang]), lang) == forms(BODY[lang], lang)


@pytest.mark.parametrize("lang", LANGUAGES)
def test_english_frames_go_in_every_language(lang):
    texts = texts_of(demo(lang))
    mails = [f"Hi Tom,\n\n{text}\n\nBest regards,\nAnn Lee\n\nSent from my iPhone" for text in texts]
    assert polytopic.analyse(mails, lang) == polytopic.analyse(texts, lang)


@pytest.mark.parametrize(
    ("lang", "text"),
    [
        ("en", "Hi-fi speakers crackle thanks to the update."),
        ("en", "Love it. Best App Ever"),
        ("en", "It works now. Thanks, great app"),
        ("en", "My name is spelled wrong on the card."),
        ("en", "MY NAME IS MISSING. THANKS FOR NOTHING"),
        ("en", "The money sent from my phone never arrived."),
        ("en", "Phone: keeps crashing"),
        ("en", "It failed.\nThanks\nalso my parcel is late and nobody answers the phone."),
        ("en", "On 4 March the minister wrote: the tax must go. Nobody agreed."),
        ("en", "Ann: it is lost\nTom: thanks\nAnn: Also the PIN fails"),
        ("en", "I get this error:\n> install failed"),
        ("en", "Tom wrote:\n> From: tom@mail.example\n> Date: 4 May\n> Rye rises.\nIt sinks.\n-- \nAnn"),
        ("en", "Dear Tom,"),
        ("en", "Excel, my spreadsheet is gone."),
        ("en", "Tom, Ann and I share the account."),
        ("en", "This is Google Pay. It fails."),
        ("en", "The photo was\nsent from my iPhone and never arrived."),
        ("en", "The app shows\n\n> Payment declined"),
        ("en", "The printer is broken\n--\nAlso the scanner makes a loud noise."),
        ("en", "Tom wrote:\n> Rye rises.\nIt sinks if you leave it in the cold.\n\nRegards,\nAnn"),
        ("en", "Tom writes:\n: Rye rises.\nIt sinks if you leave it in the cold.\n\nRegards,\nAnn"),
        ("hi", "मेरा नाम बिल में गलत है।"),
        ("hi", "मैं अजय चौहान और रोहित के साथ आया।"),
        ("fr", "Cher, mais efficace."),
        ("de", "Liebe diese App!"),
        ("it", "Caro e lento."),
        ("hi", "मेरा नाम गलत है। इसे ठीक करें।"),
    ],
)
def test_what_only_looks_like_mail_stays(lang, text):
    assert forms(text, lang) == forms(text, lang, keep_boilerplate=True)


@pytest.mark.parametrize(
    ("text", "left"),
    [
        (
            "Subject: Lost card\n\nHi Tom,\nBlock it.\nRegards,\nAnn\nP.S. Send a new one.",
            "Lost card Block it. P.S. Send a new one.",
        ),
        ("Lost card\n\nHi Tom,\nBlock it.", "Lost card Block it."),
        ("Re: Rye\n\nTom wrote:\n> Rye rises.\n\nWhy?", "Rye Rye rises. Why?"),
        ("Rye\n\nFrom: Tom\nSubject: Rye\n\nIt rises.", "Rye Rye It rises."),
        ("It was late.\nFrom: Leeds\nTo: York\nI want a refund.", "It was late. I want a refund."),
        ("Thanks Tom.\n\nProblem connecting to a database\n\nCheers\nKim", "Problem connecting to a database"),
        ("Block it.\nThanks,\nAnn\nalso my parcel is late", "Block it. also my parcel is late"),
        ("Hello, Apple Pay, cards and cash all fail.", "Apple Pay, cards and cash all fail."),
        ("Hi,\n\nIt crashes.\n\nWindows 11\nChrome 120", "It crashes. Windows 11 Chrome 120"),
        ("Hello Kitty bag broke.", "Kitty bag broke."),
        ("Dear Tom,\nThanks for your help.\nAnn Lee", "Thanks for your help"),
        (
            "Hi Tom,\nTom wrote:\n> Rye rises.\nIt sinks.\n> Salt helps.\nRarely true.",
            "> Rye rises. It sinks. > Salt helps. Rarely true.",
        ),
        ("Hi,\nOn 4 May 2025, Tom wrote:\n| Rye rises.\n\nIt sinks.", "| Rye rises. It sinks."),
    ],
)
def test_subjects_postscripts_and_answered_quotes_stay(text, left):
    assert forms(text) == forms(left, keep_boilerplate=True)


@pytest.mark.parametrize("lang", LANGUAGES)
def test_a_text_is_blanked_alike_alone_and_among_many(lang):
    mails = [frame.format(BODY[lang]) for frame in FRAMES[lang] + FRAMES["en"]]
    alone = [blank_mail(pa.array([mail]), lang)[0].as_py() for mail in mails]
    assert blank_mail(pa.array([*mails * 10, None]), lang).to_pylist() == [*alone * 10, None]


@pytest.mark.parametrize("settings", [{"keep_boilerplate": True}, {"version": 1}])
def test_mail_can_be_kept(settings):
    mail = "Dear Evans, it broke. Regards, Lee"
    assert polytopic.terms([mail], "en", TextSettings(**settings)) == [["evan", "broke", "lee"]]
    assert openings([mail], "en", 99, TextSettings(**settings)) == [mail]
    assert openings([mail], "en", 99) == ["it broke."]


PIECES = "Hi |Dear |Ann|İ|é|,|.|\n|\n> | |Thanks|From: |To: |Subject: |Name:|On 4 | wrote:|my name is |\n-- \n|card"


@given(st.lists(st.sampled_from(PIECES.split("|")), max_size=25).map("".join))
def test_what_stays_keeps_its_place_and_something_stays(text):
    (blanked,) = blank_mail(pa.array([text]), "en").to_pylist()
    assert all(new == old or new in b" \n" for old, new in zip(text.encode(), blanked.encode(), strict=True))
    assert any(map(str.isalnum, blanked)) == any(map(str.isalnum, text))


@pytest.mark.parametrize(
    "piece", [*PIECES.split("|"), "-", "On 4 May Ann wrote:\n> a\nrye\n", "From: A\nTo: B\n", "Thanks Ann "]
)
def test_long_repeats_lose_their_greeting_and_keep_their_message(piece):
    text = f"Hi Tom,\nThe rye is stale.\n{piece * (200_000 // len(piece))}"
    (blanked,) = blank_mail(pa.array([text]), "en").to_pylist()
    assert blanked.split()[:4] == ["The", "rye", "is", "stale."]
