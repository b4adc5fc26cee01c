"""The English and Chinese wording that leaves no doubt. Whatever else may last is left to the nudge.

Patterns are matched without regard to case, except where they ask for a capital.
"""

OPENER = (
    r"(?:(?:also|and|but|so|oh|ok|okay|no|well|actually|btw|by the way|fyi|personally|in general|important|please"
    r"|remember(?=,| (?:i|my|we|our)\b)|keep in mind(?: that)?)\b[,:! ]*"
    r"|(?:另外|还有|对了|其实|请你?(?=以后|今后))[,，]?)*"
)
REMEMBER = (
    r"(?:(?:remember|for future reference)(?: that\b| this ?:| ?:|(?<=reference),| to(?= always| never))"
    r"|(?:[请請]你?|[帮幫]我|你要)?(?:[记記]住|牢[记記])(?:[这這][个個一点點]+)?(?:[：:，, ]|(?=我|本项目|以[后後]))"
    r"|[请請]你?[记記]住(?![了这這那]))\s*"
)
QUESTION = (
    r"[?？]\W*$|^(?:what|why|how|which|who|can|could|would|should|is|are|does|did|do (?:you|i|we))\b"
    r"|^(?:when|where) (?:is|are|was|do|does|did|will|can|should)\b|[吗嗎呢]\W*$"
    r"|^(?!.*(?:不管|无论|不要|别))(?=.*(?:是不是|是否|什么|怎么|哪[个里些儿]|多少|来着))"
)
UNSURE = r"\b(?:maybe|perhaps|might|not sure|i guess|used to|kidding)\b|假如|如果|要是|也许|(?<!尽)可能|好像|开玩笑的"
PASSING = (
    r"\b(?:today|tonight|tomorrow|yesterday|(?:for|right) now|at the moment|currently|temporarily|so far"
    # A date ends a state, while a condition is part of a rule.
    r"|until (?:then|next|noon|the end|\w+day|\d)\w*"
    r"|for the (?:next|rest)|(?:this|the current) (?:time|once|week|morning|case|task|file|function|pr|chat|session"
    r"|conversation|answer|reply|one|bug|test|commit|branch))\b"
    r"|今天|今晚|明天|昨天|[这本]次|暂时|临时|刚才|正在|[这本该]个?(?:问题|文件|函数|回答|任务|对话)"
)
# "Remember that bug we fixed" points at a thing: no plural, verb or other opening of a clause follows "that".
RECALLS = (
    r"remember that(?: (?!(?:i|we|you|they|he|she|it|my|our|your|the|an?|this|there|in|on|for|if|when|all|every|no|are"
    r"|were|can|must|should|will|\w+n't|cannot|\w+[^\Ws]s|is|\w+ed)\b)[\w-]+){1,3}"
    r"(?: (?:i|we|you|they|that|which|where|when|from|with|about|in|on|last)\b|\W*$)"
)
# How the work stands, which is news even after "remember that".
STATE_OF_WORK = (
    r"\b(?:is|are|keeps?) (?:still |now |all )?(?:failing|crashing|hanging|broken|down|red)\W*$|[挂坏]了\W*$"
)
REQUEST_FOLLOWS = (
    r"(?:[,;:—]| -|,? (?:and|but|so|then)\b) ?(?:now|go|let's|(?:can|could|would) (?:you|we)|i need you)\b"
    r"|[，,](?:现在|帮我)"
)
# What sets the scene for a sentence's main clause.
SETTING = (
    r"(?:(?:from|going|in|for|on|when|whenever|if|before|after|unless)\b[^,]*,"
    r"|(?:以[后後]|今后|从现在[开起]始?|[^，,]*(?:[时前后]|时候|的话))[，,])?"
)
CLAUSE_BREAK = r"[,;:] |[，；：—]|,(?=[^\x00-\x7f])| -+ | (?=(?:so|then|but|please)\b\W+\w)"
# Any verb can open a task, so a later clause counts as one unless it plainly goes on with the statement.
GOES_ON = (
    r"(?:(?:and|but|so|or) )?(?:i(?:'m| am)? (?!need|want|would|\w+ing\b)|(?:never|always|don't|do not|not|no|nor)\b)"
    r"|(?:because|as|since|which|especially|particularly|including|like|such as|even|rather|instead|due|with|without"
    r"|unless|except|whether|regardless|preferably|\w{3,}ing)\b|(?:and )?(?!(?:it|this|that|the)\b)\w+ (?:is|are)\b"
    # No order opens with a subject or an adjective.
    r"|(?:they|(?:\w+ly )?[\w-]{3,}(?:[^e]ed|al|ic|ous|ful|less|ary|ative)|(?:in|non|low|high|\w+-\w+)-\w+)\b"
    r"|不要|不用|别|因为|而不是|不是|尤其|包括|比如|除非"
)
LIST_OF_THINGS = r"(?:, [\w.+-]+(?: [\w.+-]+)?)*, [\w.+-]+,? (?:and|or) (?=[\w.+-]+(?: [\w.+-]+)?\W*$| ?\w+ due\b)"
# A task that is joined on with no mark.
TASK_JOINED = (
    r" and (?:i (?:need|want)|i'd like|you|we|fix|redo|change|remove|rename|update|add|delete|install"
    r"|(?:run|write|commit|push|merge|deploy|make|format|re\w{3,}(?<!s)) \w+"
    r"|(?!avoid|prefer|like|dislike|hate)\w+ (?:the|all|my|it|them|this|everything))\b|一下|帮我|起来"
)
# Words that take their meaning from this chat: pointing words, ordinals, and labels such as "B" or "40".
POINTS_AT_CHAT = (
    r"\b(?:it|its|this|these|those|them|here|there|above|below|your|first|second|third|last|latter|former|both|either)\b"
    r"|\b(?:that|one|ones|two|three|a|yet)\W*$|(?<![a-z\d'.-])(?:[b-hj-z]|(?-i:A))(?![a-z\d+#'-])"
    r"|[这那你它]|[上下前后][面者]|第.|方案|选项|[的一二三]\W*$"
)
# A taste for a certain thing, or for one thing more than an unnamed other, is a choice among what the chat offers.
A_CHOICE = (
    r"\b(?:the|that one|option|version|variant|approach|current|previous|original)\b"
    r"|\b(?:better|best|more|less|instead|though|then)\W*$|的|更|原来|现在|之前|[新旧]版"
)

_HOW_MUCH = r"(?:(?:always|much|also|still|now|\w+ly) )*"
_NOT = r"(?:do not|don't|dont|never|no longer|cannot|can't|will not|won't)"
_PROJECT = r"(?:(?:this|our|the) (?:project|repo(?:sitory)?|code ?base|monorepo)|our team)"
# Plain forms only: "never push" is an order, while "never works" and "never ran" are reports.
_DO = (
    r"(?:use|run|write|commit|push|merge|rebase|squash|force-push|add|include|put|keep|ask|check|test|prefer|reply"
    r"|answer|respond|explain|show|tell|delete|remove|edit|modify|touch|rewrite|deploy|install|format|name|sign|mention"
    r"|call|log|store|create|follow|choose|buy|eat|drink|wear|travel|stay|read|watch|listen|play|work|avoid|be|stop)\b"
)
_COMMAND = rf"(?:(?:please|you (?:should|must)|always|never|only|don't|do not) )*(?:{_DO}|no \w)"
_FROM_NOW = r"(?:from now on|going forward|from here on|in (?:the )?future)"
# What is liked or used must be a kind of thing: not a certain one, someone's, a number, code or a quotation.
# Nor may a particle make another verb of it, as in "stand up" and "use up".
_A_KIND = (
    r"(?! (?:the|that|any of|how|what|where|when|too|a lot|up|out|into|down|off|by|\w+'s)\b"
    r"| (?:yours|mine|hers|his|ours|theirs|\w+sel(?:f|ves)|n?either|none)\b"
    r"|[^,;]*(?:\d|\w[._/]\w|xxx)) \w"
)
_NAME = r"(?-i:[^\W\da-z_])[\w'./+-]*(?: (?-i:[^\Wa-z_])[\w'.-]*){0,3}\W*$"
# A tool's name, and at most what it is for or goes with. Anything longer may be a complaint.
_A_TOOL = r" [\w@./+#-]+(?: (?-i:[A-Z\d])[\w.+#-]*){0,2}(?:\W*$|,| (?:for|as|with|and|instead|not|rather|to|from)\b)"
_A_TOOL_ZH = r"了? ?[a-z][a-z\d .+#/和与、-]*(?:(?:作为|管理|来|做|开发|编写|构建)[^时了错败]{0,8})?(?:\W*$|[，,])"
# Words that make a sentence a lasting statement, without saying what about. A model that restates it changes them.
FRAMING = (
    rf"\b(?:{_FROM_NOW}|{_PROJECT}|i|my|we|our|the|an?|is|are|always|please|uses?|prefer|like)\b"
    r"|以[后後]|今后|本项目|这个项目|我们?|喜欢|使?用|[请都]"
)

# Alone these are standing orders. Beside a task they are its constraints.
ORDER = rf"(?:always|never) (?:ever )?{_DO} \S|(?:永远|一律|任何时候)都?(?:不要|别|要|使?用)"
# What makes an instruction of something that the user asked to have remembered.
IMPERATIVE = rf"(?:always|never|don't|do not)\b|{_COMMAND}(?! (?:is|are)\b)|.{{0,8}}(?:不要|别|別|必须|务必|禁止|一律)"

# What a sentence is, by how it starts: (kind, reason, whether it is about the project) to patterns.
RULES = {
    ("instruction", "a standing instruction", False): (
        rf"{_FROM_NOW},? {_COMMAND}|{_COMMAND}.{{4,}}\b{_FROM_NOW}\W*$",
        # 以后 is "some day" too, so it takes a word of command, and none of intent or likelihood.
        r"(?:以[后後]|今后|从现在[开起]始?)(?!再|有|的|我[要就]|.{0,8}了|.*(?:可以|考虑|打算|计划|估计|[会想]|再说))"
        r"(?=.{0,14}(?:请(?!求)|都|不要|(?<![分特区个识类级])别|记得|统一|一律|必须|务必|尽量|尽可能|禁止|叫我|回答|回复))",
    ),
    ("fact", "a fact about the project", True): (
        rf"{_PROJECT} (?:now |only |no longer |does not |doesn't )?(?:uses?|runs on|targets|is (?:now )?written in"
        rf"|(?:has )?(?:switched|moved|migrated) (?:to|from))(?! (?:the|too|an?)\b){_A_TOOL}",
        rf"we (?:always|never|only|now|no longer) use{_A_KIND}|we use\b.* (?:in|for) {_PROJECT}\W*$",
        r"(?:本|这个|我们的?)(?:项目|仓库|代码库)[里中]?(?:现在|已经?|统一|只|不再|不)*"
        rf"(?:使用|采用|用的是|改用|迁移到|基于){_A_TOOL_ZH}",
    ),
    ("instruction", "a rule of the project", True): (rf"(?:in|for) {_PROJECT},? (?:we )?(?=always|never|use|keep|do)",),
    ("preference", "a stated preference", False): (
        rf"i {_HOW_MUCH}(?:{_NOT} {_HOW_MUCH})?(?:avoid|refuse|(?:prefer|like|love|enjoy|dislike|hate|despise)(?! to\b)"
        rf"|(?<=t )(?:stand|eat|drink|wear)){_A_KIND}",
        rf"i (?:always|never|usually|only|exclusively) (?:use|choose|buy|eat|drink|wear){_A_KIND}",
        rf"i(?:'m| am) {_HOW_MUCH}(?:(?:allergic|averse|opposed) to{_A_KIND}|(?:a )?(?:strict )?veg(?:etari)?an\b)",
        r"i (?:have|follow) an? (?:[\w-]+ ){0,3}(?:allergy|intolerance|aversion|dislike|fear of|diet|preference for)\b",
        r"my (?:favou?rite|preferred) [\w ]{1,30} (?:is|are) (?!the\b)",
        r"我(?:个人|平时|一直|一般|通常|比较|更|最|很|非常)*(?:(?:不太?|不再)?(?:喜欢|偏好|习惯)|讨厌|不吃|不喝)[^\d]+$|我对.{1,12}过敏",
    ),
    ("fact", "a fact about the user", False): (
        rf"(?:my (?:name|time ?zone|native language) is|you can call me) (?:now )?{_NAME}",
        r"i (?:now )?(?:live in|work as an?)(?: [\w'-]+,?){1,4}\W*$",
        r"(?:我叫(?![你他她了])|我的名字[是叫])\w{1,4}\W*$|我(?:现在)?住在\w{1,12}\W*$",
    ),
}
