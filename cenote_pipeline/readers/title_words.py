"""What the wording of a line says about whether it is a title or a heading.

The lists hold the usual words of the larger European languages. In another language, a title is
known by its type alone.
"""

import re

from cenote_pipeline.document.numbering import DIVISIONS

_MADE_UP = re.compile(
    r"(?i)(?:\(?(?:untitled|anonymous|unspecified|unknown|none|null)\)?(?: document)?|no title"
    r"|(?:untitled |new |word |blank |scanned |default )?(?:do[ck]ument[oe]?|page|image|template)"
    r"|title|titel|titre|sans titre|sin título|ohne titel|unbenannt|sheet|book|layout|print|scan"
    r"|slide|folie|diapositiv[aeo]|dia|слайд|幻灯片|スライド|impress|writer|calc|draw|default|normal"
    r"|(?:\w+ ){0,3}powerpoint(?:[ -]\w+)?|pr[eéä]sent(?:ation|ación|azione|atie)"
    r"|(?:click to (?:edit|add)|insert|enter|type) .*title.*|(?:document|presentation) title"
    r"|(?:your )?title (?:goes )?here|no slide title|(?:full page )?(?:photo|fax print))[ _-]?\d*"
    r"|about:blank|microsoft \w+ - .*"
    r"|.*\.(?:docx?|dotx?|pptx?|xlsx?|od[tps]|rtf|pdf|dvi|e?ps|tex|indd|qx[dp]|cdr|fm|wpd|pub"
    r"|html?|tiff?|jpe?g|png)"
)
_IDENTIFIER = re.compile(
    r"(?i)(?:doi|arxiv|pii|isbn|issn|urn|uuid)[: ] ?\S*\d.*|10\.\d{4,}/\S+|\w+://\S+|www\.\S+"
    r"|[a-z]:\\.*|\S+ \d+\.\.\d+"
)
_SERIAL_NUMBER = re.compile(r"[\w.#/-]*\d{5}[\w.#/-]*|[\d .,:/#-]+|[IVX]+\.", re.ASCII)
_NUMBER = r"(?:\(?(?:\d+|[IVXL]+|[A-Z])\b[\w.()-]*|\(\w\)[\w.()-]*)"
_ATTACHMENTS = "|".join(["exhibits", *DIVISIONS["appendix"].split()])
ATTACHMENT = re.compile(rf"(?i:{_ATTACHMENTS}) (?:No\. ?|№ ?)?{_NUMBER}")
"""The label of a document that is bound in with another: "Exhibit 10.2", "Annex B"."""
_LABEL = re.compile(
    rf"{ATTACHMENT.pattern}|(?i:chapter|part|section|article|page|version|rev\.?) {_NUMBER}"
    r"|(?i:(?:strictly |private (?:and|&) )?confidential(?: treatment requested)?|draft|copy"
    r"|(?:execution|final|conformed) (?:version|copy)|for immediate release"
    r"|(?:research|original|review) (?:article|paper|research)|internal(?: use only)?"
    r"|vertraulich|entwurf|confidentiel|confidencial)"
)
_SECTION = re.compile(
    r"(?i)(?:abstract|introduction|(?:executive )?summary|background|overview|purpose|scope"
    r"|objectives?|preface|foreword|preamble|recitals|witnesseth|definitions|agenda|references"
    r"|(?:table of )?contents|keywords|conclusions?|einleitung|zusammenfassung|vorwort"
    r"|inhalt(?:sverzeichnis)?|résumé|sommaire|resumen|introducción|índice|introduzione|введение"
    r"|аннотация|содержание|摘要|目录|目次|はじめに):?"
)
DATE = re.compile(
    r"(?i)(?:dated? |effective |as of )*(?:\w+\.? \d\d?, \d{4}|\d\d?\.? \w+ \d{4}"
    r"|(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)(?:\w{0,3}|\w{0,4}(?:ary|ber)) \d{4})"
)
_KINDS = (
    "agreement|contract|amendment|addendum|lease|deed|indenture|licen[cs]e|memorandum|charter"
    "|bylaws|policy|report|statement|prospectus|invoice|quotation|receipt|purchase order"
    "|credit note|certificate|manual|handbook|guide|guidelines|specification|proposal|minutes"
    "|terms (?:and|&) conditions|terms of (?:use|service|business)"
    r"|\w*(?:vertrag|vereinbarung|bericht|richtlinie|handbuch|overeenkomst)|rechnung|factuur"
)
_LEADING_KINDS = (
    "contrat|convention|rapport|facture|contrato|acuerdo|convenio|informe|factura|fatura|relatório"
    "|estatutos|contratto|accordo|fattura|umowa|договор|соглашение|отч[её]т"
)
_SERIAL = r"(?: (?:no\.? ?|nr\.? ?|[#№] ?)?[\w/-]*\d[\w/-]*)?"
_KIND = re.compile(
    rf"(?i)(?:.* )?(?:{_KINDS}){_SERIAL}(?: \(.*\)| (?:for|of|on|to|über|zum|zur) .*)?"
    rf"|(?:{_LEADING_KINDS})\b.*|form \w*\d[\w/-]*|.*(?:合同|协议|报告|契約書|報告書)"
)
_BARE_KIND = re.compile(
    rf"(?i)(?:\d{{4}} )?(?:(?:annual|quarterly|interim|tax) )?(?:{_KINDS}|{_LEADING_KINDS}|form)"
    + _SERIAL
)
_SENTENCE = re.compile(
    r"(?i)^(?:this|the following|see|please|we|i|you|it|dear|whereas)\b|[,;:!?=|]$|[a-z]{4}\.$"
    r"|\b(?:is|are|was|were|has|have|shall|will)\b|^\W|: "
)
_COMPANY = re.compile(
    r"(?i).*[ ,](?:inc|corp|corporation|company|co|llc|llp|l\.p|ltd|limited|plc|gmbh|ag|s\.a|n\.v"
    r"|b\.v|s\.p\.a|s\.r\.l|sarl|oy|a/s)\.?"
)
_AUTHORITY = re.compile(
    r"(?i)united (?:states|kingdom|nations)(?: of america)?"
    r"|(?:[\w.&,’'-]+ ){1,7}(?:commission|authority|agency|ministry|court|university|institute)"
    r"|(?:the |u\.s\. )?(?:department|ministry|university|institute|faculty|school) of .*"
)
_ADDRESS = re.compile(
    r"(?i:^(?:\d+\w?|one) (?:[\w.&’'-]+ ){1,4}(?:street|st\.|road|rd\.|avenue|ave\.?|boulevard"
    r"|blvd\.?|drive|lane|plaza|circle|parkway|square)(?:,|$| (?:north|south|east|west)\b| \w+,)"
    r"|\bp\.? ?o\.? box \d|\w(?:stra(?:ß|ss)e|str\.|gasse|straat) \d|^\d+,? (?:rue|avenue) )"
    r"|, (?:[A-Z]\.?[A-Z]\.?|[A-Z][a-z]+(?: [A-Z][a-z]+)?) \d{5}(?:-\d{4})?\b"
    r"|\b[A-Z]{1,2}\d[A-Z\d]? \d[A-Z]{2}\b"
)
_PHRASE = re.compile(r"(?i)(?<= )(?:a|an|at|in|on|to|with|our|your|about|from) ")
"""Words that a title has and a name has not: "Working with an Agency"."""
_LONGEST_KIND = 120  # characters


def is_made_up(title: str) -> bool:
    """Whether a program filled it in: a placeholder, a file's name or an identifier."""
    return bool(_MADE_UP.fullmatch(title) or _IDENTIFIER.fullmatch(title))


def is_label(text: str) -> bool:
    """Whether it only files the document: a serial number, "Exhibit 10.2", "Confidential"."""
    return bool(_SERIAL_NUMBER.fullmatch(text) or _LABEL.fullmatch(text))


def is_section_name(text: str) -> bool:
    """Whether any document might have a section of this name."""
    return bool(_SECTION.fullmatch(text))


def is_address(text: str) -> bool:
    return bool(_ADDRESS.search(text))


def is_company(text: str) -> bool:
    return bool(_COMPANY.fullmatch(text)) and not _PHRASE.search(text)


def is_authority(text: str) -> bool:
    """Whether it is the name of a public body, as on a letterhead or an official form."""
    return bool(_AUTHORITY.fullmatch(text)) and not (_PHRASE.search(text) or names_a_kind(text))


def may_be_title(text: str) -> bool:
    """Whether a line that stands out at the start may be what the document is called."""
    tests = is_made_up, is_label, is_section_name, is_address, is_authority, DATE.fullmatch
    return not (any(test(text) for test in tests) or text.endswith(":") or "___" in text)


def names_a_kind(text: str) -> bool:
    """Whether it says what kind of document this is: "Services Agreement", "Form 10-K"."""
    is_name = len(text) <= _LONGEST_KIND and not text[:1].islower()
    return is_name and bool(_KIND.fullmatch(text)) and not _SENTENCE.search(text)


def is_bare_kind(text: str) -> bool:
    """Whether it says nothing but the kind, so that many documents share it: "Invoice"."""
    return bool(_BARE_KIND.fullmatch(text))
