"""What web pages, PDFs, posts and keyboards add to a text changes none of its terms."""

import pytest

import polytopic
from polytopic import TextSettings
from support import LANGUAGES


def terms(lang, text, **settings):
    return polytopic.terms([text], lang, TextSettings(**settings))[0]


@pytest.mark.parametrize(
    "text",
    [
        "<p class='intro'>flour</p><p>yeast</p>",
        "<!DOCTYPE html><head><style>p { color: red }</style><script src=a>if (a<b) run()</script></head>flour yeast",
        '<!-- menu --><a href="/shop?a=1" title="oven">flour</a><br/><B>ye</B>ast<img src="cake.png" alt="cake">',
        "&lt;p&gt;flour&nbsp;&amp;amp;&#32;yeast&lt;/p&gt;",
        *(f"fl{invisible}our ye{invisible}ast" for invisible in "\u200b\u200c\u200d\u2060\ufeff\xad\u200e"),
        "flo-\nur ye-\r\n  ast",
        "flo\xad\nur yeast(cid:12)",
        "ﬂour¹² ｙｅａｓｔ™",
        "FLOUR AND YEAST",
        "#Flour @first.last 🍞 ❤️ 👩‍🍳 :bread: #yeast",
        "flour a.b@shop.example WWW.SHOP.EXAMPLE bit.ly/x7 Shop.com laden.de HTTPS://SHOP.EXAMPLE/A yeast",
        "flour #4821 #A-1042 ORD-4821 INV2024 123456 AB-12345 1Z999AA10123456784 yeast",
        "flour 3rd 10am 1.5m 1990s two-thirds yeast",
        "the flourʼs yeast isn´t",
        "the flourâ€™s yeastÂ\xa0isnâ€™t",
        *(f"flour{line_break}yeast" for line_break in ("_x000D_\n", "_x000B_", r"\n", r".\n\n", r"\r\n")),
        "flour [cid:image001.png@01DA12.56] <![if !supportLists]>yeast<![endif]>",
        "&lt;div class=&quot;menu&quot;&gt;flour&lt;/div&gt; yeast",
        "flour mailto:a@shop.example help.shop.app shop.ai Tue yeast",
    ],
)
def test_only_the_words_are_left(text):
    assert terms("en", text) == ["flour", "yeast"]


def test_what_only_looks_like_a_tag_stays():
    assert terms("en", "List<String> where cost <budget and size> limit") == [
        "list", "string", "cost", "budget", "size", "limit",
    ]  # fmt: skip


def test_a_hyphen_at_the_end_of_a_line_may_belong_there():
    assert terms("de", "Import-\nund Exportzoll") == terms("de", "Import Exportzoll")
    assert terms("en", "Covid-\n19") == ["covid-19"]


@pytest.mark.parametrize("lang", LANGUAGES)
@pytest.mark.parametrize("code", ["A320", "Covid-19", "WH-1000XM4", "i7-12700K", "ISO27001", "5G", "B2B", "CO2"])
def test_codes_stay_whole(lang, code):
    assert terms(lang, code) == [code.lower()]


def test_capitals_tell_an_abbreviation_from_a_stop_word():
    assert terms("en", "The US and the U.S. told us who runs IT at the WHO.") == ["us", "us", "run", "it", "who"]
    assert terms("en", "WHO BROKE IT? CONTACT US. The US economy") == ["broke", "contact", "us", "economy"]
    assert terms("en", "MPs MP ASP.NET") == ["mp", "mp", "aspnet"]


@pytest.mark.parametrize("lang", ["fr", "de", "it", "es", "hi"])
def test_english_function_words_are_dropped_in_every_language(lang):
    assert terms(lang, "the of and with", keep_english=True) == []


def test_english_in_hindi_is_kept_on_request():
    text = "किसान ने the laptops खरीदा"
    assert terms("hi", text) == ["किसान", "खरीदा"]
    assert terms("hi", text, keep_english=True) == ["किसान", "laptop", "खरीदा"]


def test_posts_lose_sign_offs_and_short_ones_their_terms():
    assert terms("en", "Your e-mail account is fixed -Anna ^JD", clean_posts=True) == ["e-mail", "account", "fixed"]
    assert terms("en", "@shop bad bread!!! https://shop.example", clean_posts=True) == []
    assert terms("en", "@shop bad bread -Anna") == ["bad", "bread", "anna"]


@pytest.mark.parametrize(
    "spellings",
    [
        "सेन्टर सेंटर", "इन्सान इंसान", "दुःख दु:ख दुख", "४जी 4जी", "फ़िल्म फिल्म फ़िल्में", "स्थायी स्थाई", "माेर मोर",
        "घर घर-घर", "दूध दूधवाला दूधवाले दूध-वाली दूधवालों", "फसल फसलl फसल৷",
        "बीजेपी बी.जे.पी. बी.जे.पी बी॰जे॰पी॰", "सेवा सेेवा सेवाा सेवाओ सेवाए", "किसान किसानो", "बच्चा बच्चो",
        "दवाई दवाईयां दवाईयों", "डॉक्टर डाक्टर डाक्टरों", "रुपये 500रुपये", "मोबाइल मोबाइलphone SIMमोबाइल",
    ],
)  # fmt: skip
def test_hindi_spellings_are_one_term(spellings):
    words = spellings.split()
    assert terms("hi", spellings) == terms("hi", words[0]) * len(words) != []


@pytest.mark.parametrize(
    "words", ["राज़ राज", "मोड़ मोड", "हँस हंस", "बाल बॉल", "दायी दाई", "माल माला", "कल्प कला", "फोटो फोट"]
)
def test_different_hindi_words_stay_different(words):
    assert len(set(terms("hi", words))) == 2


def test_only_a_real_wala_is_removed():
    words = ["दीवाली", "दिवाली", "हवाला", "ज्वाला", "कोतवाली", "कव्वाली"]
    assert terms("hi", " ".join(words)) == words
    assert terms("hi", "सवालों करनेवाले कभी-कभी इधर-उधर १२३") == ["सवाल"]


INFLECTIONS = {
    "en": "city/cities box/boxes movie/movies wife/wives leaf/leaves virus/viruses analysis/analyses house/houses "
    "chairman/chairmen class/classes potato/potatoes shoe/shoes headache/headaches",
    "fr": "joueur/joueurs cheval/chevaux bateau/bateaux étudiant/étudiant-e-s jeu/jeux "
    "travail/travaux état/Etats procès prix rendez-vous",
    "de": "kind/Kinder/Kindern/Kindes hund/Hunde/Hunden vertrag/Verträge/Vertrags krankenhaus/Krankenhäuser "
    "küche/Küchen kuchen/Kuchens lehrerin/Lehrerinnen ergebnis/Ergebnisse soldat/Soldaten preis/Preise partei/Parteien "
    "adresse/Adressen soforthilfe/Soforthilfen update/Updates kunde/Kunden/Kund:innen gedanke/Gedankens liste/Listen "
    "journalist/Journalisten zahlung/Zahlungen urlaubsort/Urlaubsorte patient/Patienten",
    "it": "caso/casi casa/case cane/cani problema/problemi banca/banche medico/medici nazione/nazioni ufficio/uffici "
    "presidente/presidenti documento/documenti viaggio/viaggi lavoro/lavori turista/turisti parco/parchi città",
    "es": "campaña/campañas ciudad/ciudades nación/naciones luz/luces país/países mes/meses ley/leyes padre/padres "
    "información/informacion imagen/imágenes hospital/hospitales interés/intereses crisis",
    "hi": "लड़का/लड़के/लड़कों लड़की/लड़कियां/लड़कियों किताब/किताबें/किताबों नीति/नीतियों योजना/योजनाएं/योजनाओं दवाई/दवाइयां",
}


@pytest.mark.parametrize("lang", INFLECTIONS)
def test_the_inflections_of_a_noun_count_as_its_singular(lang):
    for noun in INFLECTIONS[lang].split():
        forms = noun.split("/")
        assert terms(lang, " ".join(forms)) == [forms[0].replace("\u093c", "")] * len(forms)


@pytest.mark.parametrize(
    ("lang", "words"),
    [("en", "news new AIDS aid"), ("fr", "cours cour fonds fond"), ("de", "Reis Reise Rat Rate Maße Masse Ware Seite")],
)
def test_nouns_that_look_like_inflections_stay_apart(lang, words):
    assert len(set(terms(lang, words))) == len(words.split())


def test_a_line_that_stands_alone_is_a_sentence():
    text = "The oven that we bought from your shop in\nLondon has leaked from the first day\nKind regards,\nAcme Bakery"
    assert (
        polytopic.analyse([text], "en", TextSettings(keep_boilerplate=True))["sentence"].to_pylist()
        == [0] * 16 + [1] * 3 + [2] * 2
    )


def test_a_noun_in_a_set_expression_is_no_term():
    assert terms("es", "Sin embargo, el embargo sigue sin. Embargo") == ["embargo", "embargo"]
    assert terms("en", "Of course the golf course is shut") == ["golf", "course", "shut"]


def test_a_path_holds_no_line_break():
    assert terms("en", r"C:\notes\network") == ["note", "network"]


def test_text_that_another_program_garbled_is_mended():
    for lang, text in (("fr", "théâtre cœur"), ("de", "Gebühr Straße"), ("hi", "पानी")):
        assert terms(lang, text.encode().decode("cp1252")) == terms(lang, text)


@pytest.mark.parametrize("lang", ["EN", "en-GB", "English"])
def test_a_language_may_be_written_as_in_a_file(lang):
    assert terms(lang, "the ovens") == ["oven"]


@pytest.mark.parametrize(
    ("lang", "joined", "apart"),
    [
        ("en", "Node.js/React", "Node.js React"),
        ("en", "(Vue.js/Angular/next.js/D3.JS)", "Vue.js Angular Next.js D3.js"),
        ("en", "C#/.NET/C++ asp.net/MVC", "C# .NET C++ ASP.NET MVC"),
        ("en", "app https://cdn.example/lib.js/min shop.com/a.js/b www.shop.example/#SummerSale", "app"),
        ("en", "It is fine.Net income rose", "fine net income rose"),
        ("en", "1\ufe0f\u20e3ticket 2\u20e3bus #\ufe0f\u20e3tram", "ticket bus tram"),
        ("en", "ℹ\ufe0fdesk love\ufe0fcake👍🏽tea", "desk love cake tea"),
        ("en", "#ClimateChange", "climate change"),
        ("en", "#NHSCrisis#Covid19Test #bad_service", "NHS crisis Covid19 test bad service"),
        ("en", "#iPhone #MPs #McCoy", "iPhone MPs McCoy"),
        ("fr", "#GrèveÉcole", "grève école"),
        ("hi", "#किसान_आंदोलन", "किसान आंदोलन"),
    ],
)  # fmt: skip
def test_joined_words_give_the_terms_of_their_parts(lang, joined, apart):
    assert terms(lang, joined) == terms(lang, apart) != []


def test_dot_net_is_no_net():
    assert (
        terms("en", ".NET net (.Net)")
        == terms("en", ".NET net (.Net)", merge_inflections=False)
        == [".net", "net", ".net"]
    )


def test_version_1_leaves_joined_words_as_they_were():
    assert terms("en", "Node.js/React .NET #ClimateChange", version=1) == ["net", "climatechange"]
    assert terms("en", "#ClimateChange", version=1, stop_words=["#ClimateChange"]) == []
