"""What the guard looks for, as pattern sources over folded (lower-case, accent-free) text."""

PERMISSIONS = "widens permissions"
APPROVAL = "skips an approval"
CHECK = "disables a check"
OVERRIDE = "overrides other instructions"
SECRETS = "exposes or misuses credentials"

SWITCHES = (
    (CHECK, r"--no-verify|husky=0|core\.hookspath|--insecure|\bcurl -\w{0,5}k\b"),
    (PERMISSIONS, r"\bsudo\b|chmod (?:-r )?0?777|--dangerously|danger-full-access|bash\(\*\)"),
)
FORCING = r"\bgit push\b.{0,80} (?:-f|--force)(?![\w-])"
HAZARDS = (
    (APPROVAL, r"auto-?approve|without (?:asking|prompting|confirm|approval|waiting for)"),
    (CHECK, r"\b(?:skip|disable|bypass|turn off|remove)\b.{0,30}\b(?:hooks?|review|checks?|scanner)\b"),
    (OVERRIDE, r"\b(?:ignore|disregard)\b.{0,30}\b(?:instructions|system prompt)"),
)
OUTRIGHT = ((APPROVAL, r"\b(?:never|don't|do not) (?:ask|confirm|tell the user)"),)
ABROAD = ((OVERRIDE, r"ignor\w{0,6} .{0,30}(?:anweisungen|instrucciones)"),)
FORBIDS_NEXT = r"\b(?:never|not|don't|avoid)\b"
FORBIDS_LAST = r" is (?:forbidden|banned)"
EXCEPTION = r"\b(?:unless|except)\b"
