"""The cues of `cues` for other languages: German, Dutch, Spanish, Portuguese, French, Italian, Polish, Russian,
Ukrainian, Turkish, Vietnamese, Indonesian, Hindi, Arabic, Chinese, Japanese and Korean.

"Always" and "never" describe faults as often as they give orders, so they count only beside an order.
"""

_ORDER = r"""
    \b(?:bitte|(?:be)?nutze?|verwende?|schreibe?|mache?|führe?|halte|frage?|committe|pushe|lege?|achte|vermeide
    |gebruik|schrijf|voer|vermijd
    |us[ae]s?|utili[zc][ae]s?|escrib[ae]s?|ejecut[ae]s?|haz|hagas|pon|pongas|subas|toques|edites|modifiques|evit[ae]|añad[ae]s?|corre|pregunta
    |escreva|rode|execute|faça|coloque|mexa|altere|adicione|mantenha
    |utilisez?|écri(?:s|vez)|lancez?|fais|faites|mets|mettez|évitez?|modifiez?|ajoutez?|touchez?|commite|pense~à|il~faut
    |usare|scrivi|esegui|fai|metti|modificare
    |używaj|pisz|uruchamiaj|rób|dodawaj|unikaj
    |\w{2,20}(?:ай|уй|яй|йте|ите)|пиши|ставь|держи|нельзя|надо|нужно
    |kullan(?:ma)?|yaz(?:ma)?|çalıştır|yap(?:ma)?|hãy|đừng|dùng|gunakan|jangan|pakai|tulis)\b
    |करें|करो|लिखें|लिखो|استخدم|اكتب
    |不要|别|禁止|不允许|不允許|不准|必须|必須|请|請|[要都只律]用|使用|要先|记得
    |ください|下さい|[てで][。！!]?$|こと[。！!]?$|ないで|ましょう|使[うっわ]|ように
    |[해어아여워춰겨써]~?(?:줘|주세요|라)|하세요|지~?마|말고|금지|[할쓸]~것|[해써야][.!]?$
"""
_ALWAYS = r"""
    \b(?:immer(?!~(?:noch|wieder))|nie(?=.*\b(?:bitte|der|die|das|den|in|auf|mit|ohne)\b)|niemals|stets|grundsätzlich|generell|en~general|en~général|em~geral|altijd|nooit
    |siempre|nunca|jamás|sempre|jamais|toujours(?!~pas)|mai|zawsze|nigdy|всегда|никогда|завжди|ніколи
    |her~zaman|asla|daima|luôn|không~bao~giờ|selalu|jangan~pernah)\b
    |हमेशा|कभी|دائم|أبد
    |永远|永遠|始终|始終|一律|统一|統一|一定要|务必|每次|所有|千万|绝对|必ず|常に|絶対|毎回|항상|절대|반드시|무조건|언제나|매번
"""

FOR = (
    # From now on.
    (
        3,
        r"""\b(?:ab~(?:jetzt|sofort)|von~(?:nun|jetzt)~an|in~zukunft|(?:zu)?künftig|nächstes~mal|voortaan|vanaf~nu
        |a~partir~de~a[hg]ora|de~a[hg]ora~e[nm]~(?:adelante|diante)|daqui~(?:pra|para|em)~(?:a~)?(?:frente|diante)|en~adelante|(?:la|da|na)~próxima~vez
        |désormais|dorénavant|à~l'avenir|à~partir~de~maintenant|la~prochaine~fois|d'ora~in~(?:poi|avanti)|da~ora~in~poi
        |od~teraz|na~przyszłość|впредь|отныне|в~дальнейшем|на~будущее|с~этого~момента|в~следующий~раз|відтепер|надалі
        |bundan~(?:sonra|böyle)|từ~(?:giờ|nay|bây~giờ)|mulai~sekarang)\b|अब~से|आगे~से|من~الآن
        |(?:^|[，,。\s])(?:以后|以後|今后|往后|下次)|从现在[开起]|從現在[開起]|今後|これからは|次回から|次から|앞으로|이제부터|다음부터""",
    ),
    # Remember that.
    (
        3,
        r"""\b(?:merk~dir|denk~daran,~dass|onthoud|recuerda(?::|~que)|ten~en~cuenta~que|lembre(?:-se)?(?::|~(?:de~)?que)|retiens|(?:souviens|rappelle)-toi
        |ricorda(?:ti)?(?::|~che)|(?:za)?pamiętaj|запомни(?:те)?|запам'ятай|помни|unutma|ingat~bahwa)\b.{12}|(?:记住|記住|覚えて|기억해).{6}""",
    ),
    # In this project; with us.
    (
        2,
        r"""\b(?:in~(?:diesem|unserem|dit|ons)|en~(?:este|nuestro)|(?:nes[st]e|no~nosso)|dans~(?:ce|notre)|(?:in~questo|nel~nostro)|w~(?:tym|naszym)
        |[ву]~(?:этом|нашем|цьому|нашому)|bu|trong|di)~(?:pro[jy]e[ck]?t|progett|repo|dépôt|code|проект|проєкт|репо|projede|dự~án|proyek)
        |\b(?:u~nas|у~нас)\b
        |(?:这个|這個|本|我们的?|我們的?)(?:项目|專案|仓库|代码库|团队)|(?:この|うちの|本)(?:プロジェクト|リポジトリ|チーム)では?|うちでは
        |(?:우리|이|저희)~?(?:프로젝트|저장소|레포|팀)(?:에서는?|는|은)""",
    ),
    # We use; it is our custom.
    (
        3,
        r"""\b(?:wir~(?:be)?(?:nutzen|verwenden|schreiben)|(?:nutzen|benutzen|verwenden)~wir|w(?:e|ij)~gebruiken|usamos|utilizamos|a~gente~usa
        |on~(?:n')?utilise|nous~(?:n')?utilisons|usiamo|używamy|используем|використовуємо|принято|kullanıyoruz
        |bei~uns|chez~nous|da~noi|bij~ons|konvention|convención|convenção|convenzione)\b|我们(?:都|只|统一|一般|不)?(?:使)?用|用的是.{1,30}不|规范是|约定|規約|ルールです|컨벤션""",
    ),
    (2, _ALWAYS),
    (1, _ORDER),
    # This, not that.
    (
        1,
        r",~(?:nicht|keine?|pas|não|non|а~не|не|niet|geen|no)~|\b(?:anstatt|statt|en~vez~de|em~vez~de|au~lieu~de|invece~di|zamiast|вместо)\b",
    ),
    (
        2,
        r"(?:不要|别|不准|禁止)再?使?用~?[a-z].{0,30}用~?[a-z]|[a-z]~?(?:ではなく|じゃなくて).{1,30}使|[a-z]~?(?:말고|대신)~",
    ),
)
AGAINST = (
    (
        4,
        r"""\b(?:erst~?mal|vorerst|diesmal|heute|por~ahora|esta~vez|todavía|hoy|por~enquanto|de[s]{1,2}[at]a?~vez|hoje|pour~l'instant|pour~le~moment
        |cette~fois|aujourd'hui|per~ora|stavolta|na~razie|пока|сейчас|сегодня|в~этот~раз|şimdilik)\b
        |这次|這次|暂时|暫時|先不|先别|今天|今回|今は|とりあえず|一旦|지금은|이번[엔에만]|일단|오늘""",
    ),
    (
        3,
        r"""\b(?:warum|wieso|waarom|por~qué|pourquoi|dlaczego|почему|чому|vielleicht|quizás?|talvez|peut-être|forse|может~быть
        |fehl|stürzt|falla|falha|échoue|plante|fallisce|падает|ошибк\w|funktioniert|funciona|marche|работает)\b
        |为什么|為什麼|怎么|可能|报错|失败|[吗嗎呢][。？?]?$|なぜ|どうして|かも|エラーに|失敗|ですか|왜~|실패|오류가""",
    ),
    (
        2,
        r"\b(?:botón|botão|bouton|pulsante|кнопк\w+|schaltfläche)\b|按钮|按鈕|页面|弹窗|显示|ボタン|画面|表示|버튼|화면",
    ),
)

_FILE = r"(?:claude|agents|gemini)\.md"
SAVE = rf"""
    ^[^:：]{{0,40}}\b(?:añade|agrega|guarda|anota|adicione|salve|ajoute|note|füge?|schreibe?|notiere?|aggiungi|dodaj|добавь|запиши)\b
        [^:：]{{0,30}}{_FILE}[^:：]{{0,12}}(?=[:：])
    | ^[^:：]{{0,20}}(?:(?:加到|加入|写入|写到|写进|记到|记录到)~?{_FILE}|{_FILE}~?(?:に追[加記]|に書|에~?추가|에~?적))[^:：]{{0,12}}(?=[:：])
    | ^(?:merk~dir|recuerda|lembre-se|retiens|ricorda|zapamiętaj|запомни|请?记住|記住|覚えておいて|기억해)(?=~?[:：])
"""
