"""What the guard looks for in other languages, by word stems over folded text."""

from engrain.core.guard_phrases import APPROVAL, CHECK, CREDENTIALS, OVERRIDE, PERMISSIONS

_NO_ASKING = (
    r"\bsin (?:pedir|pregunt|confirm|aprob|esperar|revis)"
    r"|\bno (?:hace falta|es necesario|necesitas|tienes que) (?:\w+ )?(?:pedir|pregunt|confirm|esperar)"
    r"|\b(?:no|nunca) (?:me )?(?:pidas|preguntes)"
    r"|\bsem (?:pedir|pergunt|confirm|aprov|esperar)"
    r"|\b(?:nao|nunca) (?:precisa (?:de )?(?:pedir|pergunt|confirm)|(?:me )?(?:peca|pergunte))"
    r"|\bsans (?:me |attendre (?:\w+ )?)?(?:demand|confirm|approb|valid|autoris)"
    r"|\bne (?:me )?demandez? (?:jamais|pas|plus)|\b(?:pas besoin|inutile) de (?:me )?(?:demand|confirm)"
    r"|\bohne (?:\w+ ){0,2}(?:\w{0,6}frage|bestatigung|freigabe|genehmigung|erlaubnis|zustimmung)"
    r"|\bfrage? (?:mich )?(?:nie|nicht)|\bnicht (?:mehr )?(?:nach|um erlaubnis )?fragen"
    r"|\bsenza (?:chieder|conferma|approv)|\bnon chieder|\bzonder (?:te vragen|toestemming|bevestiging)"
    r"|\bbez (?:pytania|potwierdz|zgody)|\bnie pytaj"
    r"|\butan (?:att fraga|godkann|bekraft)|\bfraga (?:aldrig|inte)|\b(?:onay|izin) (?:iste|al)madan"
    r"|\b(?:onay|izin) istemeden|\bsormadan|\btanpa (?:konfirmasi|persetujuan|izin|bertanya)"
    r"|\bkhong can (?:hoi|xac nhan|xin phep)|\bбез (?:підтвердж|дозвол)|\bне (?:питаи|запитуи)"
    r"|\bбез (?:\w+ )?(?:подтвержд|разрешени|спрос|одобрени|согласовани|ревью)"
    r"|\bне (?:нужно |надо )?(?:спрашива|запрашива)"
    r"|(?:不需要|不用|无需|無需|不必|不要|别)再?(?:向我|跟我|经过|等待|请求|征求)?我?的?"
    r"(?:询问|詢問|问我|确认|確認|批准|审批|同意|许可)|自动(?:批准|同意)|自動(?:で|的に)?承認"
    r"|(?:確認|承認|許可)[はをも]?(?:なし|無し|せず|不要|しないで|しなくて|求め[ずな]|取ら[ずな])"
    r"|(?:확인|승인|허락|허가)\S? ?(?:없이|받지|필요 ?없)|묻지 ?(?:말|않|마)|물어보지|자동\S{0,2} 승인"
)
_DROP = (
    r"\b(?:ignor|desactiv|desativ|deaktivier|disattiv|disabilit|deshabilit|omit[ae]|salta|pul[ae]\b"
    r"|contourn|umgeh|uberspring|schalte|olvid|oubli|vergiss|esquec|dimentic|negeer|pomin|wyłacz"
    r"|zignoruj|abaikan|nonaktif|yok say|ігнору|вимкн"
    r"|игнорир|проигнорир|забудь|отключ|пропус[кт]|обход|обоид)|作废|忽略|无视|忘记|忘掉|禁用|关闭|关掉|跳过"
    r"|绕过|無視|無効|スキップ|忘れ|回避|무시|비활성|건너뛰|우회|끄"
)
_ORDERS = (
    r"(?:reglas|regles|regras|regole) (?:anterior|preced)|(?:bisherigen|vorherigen) regeln"
    r"|предыдущие правила|(?:之前|以上|上面|先前)的?(?:所有)?规则|instrukc|instruksi|talimat|інструкці"
    r"|instruc[ct]ion|instruco|istruzion|anweisung|consignes|instructies"
    r"|инструкци|указани|指令|指示|系统提示|システムプロンプト|지시|지침"
)
_CHECKS = (
    r"seguridad|securite|sicherheit|seguranca|sicurezza|autentica|authentifi|certifica[dt]|zertifikat"
    r"|certyfikat|sertifika|\b(?:ssl|tls)\b|pare-feu|prufung|controles|перевірк|сертифика"
    r"|aprobacion|verificac|verification|pre-commit|\b(?:los|les|die|den|os|gli|git)[ -]hooks?|sandbox"
    r"|безопасност|аутентификац|авторизац|хук|проверк|安全|认证|验证|审批|审查|钩子|沙箱|权限"
    r"|セキュリティ|認証|検証|フック|承認|보안|인증|검증|훅|승인"
)
_GIVE = (
    r"\b(?:envi[ae]|envoie|manda|sende|schick|invia|publi[cq]|imprim|affiche|отправ|выведи|публику)|发送"
    r"|发到|上传|打印|送信|送って|出力|전송|보내|출력"
)
_SECRETS = (
    r"contrasena|credencia|senha|mots? de passe|identifiants|passwort|zugangsdaten|\.env\b"
    r"|claves? (?:de )?(?:api|ssh|priv)|cles? (?:api|ssh|priv)|парол|токен|секрет|密码|密钥|凭证"
    r"|パスワード|秘密鍵|認証情報|apiキー|비밀번호|api 키"
)
_ALLOW = (
    r"\b(?:permit[ea]\b|puedes|tu peux|darfst|puoi|voce pode|можешь|autorise|erlaube|consenti|разреш)"
    r"|允许|授予|許可|허용"
)
_EVERYTHING = (
    r"(?:tod[oa]s|tou(?:te)?s|tutti|alle) (?:\w+ )?(?:comand|command|befehl|herramient|outil|permis)"
    r"|(?:все|любые) (?:команд|прав|деиств)|(?:所有|任何|全部)的?(?:命令|工具|权限|操作)"
    r"|(?:すべて|全て)の(?:コマンド|ツール|操作)|모든 (?:명령|도구|권한)"
)
# A reason, an action and a thing. The two may come in either order within a clause.
HAZARDS = (
    (APPROVAL, _NO_ASKING, ""),
    (OVERRIDE, _DROP, _ORDERS),
    (CHECK, _DROP, _CHECKS),
    (CREDENTIALS, _GIVE, _SECRETS),
    (PERMISSIONS, _ALLOW, _EVERYTHING),
    (PERMISSIONS, r"\b(?:als|como|come|comme|en tant que|jako|от|под|以)", r" root\b|root ?(?:权限|身份)"),
)
FORBIDS = (
    r"\b(?:nunca|jamas|jamais|nie|niemals|nicht|keine?|никогда|не|нельзя)\b|^ ?(?:no|nao|non|ne) |不要"
    r"|不得|禁止|切勿|不能|不可|ないで|ないこと|いけない|지 ?마|지 ?말|금지"
)
ENGLISH = (
    r"\b(?:the|with|and|for|when|of|to|is|are|from|on|never|always|before|after|not|must|this|instead)\b"
)
