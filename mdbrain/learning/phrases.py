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
    r"\b(?:today|tonight|tomorrow|yesterday|(?:for|right) now|at the moment|currently|temporarily|so far|until"
    r"|for the (?:next|rest)|(?:this|the current) (?:time|once|week|morning|case|task|file|function|pr|chat|session"
    r"|conversation|answer|reply|one|bug|test|commit|branch))\b"
    r"|今天|今晚|明天|昨天|[这本]次|暂时|临时|刚才|正在|[这本该]个?(?:问题|文件|函数|回答|任务|对话)"
)
_NEXT_CLAUSE = r"(?:[,;:—]| -|,? (?:and|but|so|then)\b) ?"
# A later clause that is plainly a request, and one that may be a request or a report on the work.
REQUEST_FOLLOWS = rf"{_NEXT_CLAUSE}(?:now|go|let's|(?:can|could|would) (?:you|we)|i need you)\b|[，,](?:现在|帮我)"
TASK_FOLLOWS = (
    rf"{REQUEST_FOLLOWS}|{_NEXT_CLAUSE}(?:please|i (?:need|want)|i'd like|you|we|fix|redo|change|clean|remove|rename"
    r"|make|revert|update|help|add|drop|delete|rewrite|convert|switch|replace|do(?! not))\b| but the\b"
    r"|[，,].*(?:一下|帮我|请|把|改)|了[，,]|起来"
)
# Words that take their meaning from this chat: pointing words, ordinals, and labels such as "B" or "40".
POINTS_AT_CHAT = (
    r"\b(?:it|its|this|these|those|them|here|there|above|below|your|first|second|third|last|latter|former|both|either)\b"
    r"|\b(?:that|one|ones|two|three|a|yet)\W*$|(?<![a-z\d'.-])(?:[b-hj-z]|(?-i:A))(?![a-z\d+#'-])"
    r"|[这那你它]|[上下前后][面者]|第.|方案|选项|[的一二三]\W*$"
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
_A_KIND = r"(?! (?:the|that|any of|how|what|where|when|too|a lot|\w+'s)\b|[^,;]*(?:\d|\w[._/]\w|xxx)) \w"
_NAME = r"(?-i:[^\W\da-z_])[\w'./+-]*(?: (?-i:[^\Wa-z_])[\w'.-]*){0,3}\W*$"

# Alone these are standing orders. Beside a task they are its constraints.
ORDER = rf"(?:always|never) (?:ever )?{_DO} \S|(?:永远|一律|任何时候)都?(?:不要|别|要|使?用)"
# What makes an instruction of something that the user asked to have remembered.
IMPERATIVE = rf"(?:always|never|don't|do not)\b|{_COMMAND}(?! (?:is|are)\b)|.{{0,8}}(?:不要|别|別|必须|务必|禁止|一律)"

# What a sentence is, by how it starts: (kind, reason, whether it is about the project) to patterns.
RULES = {
    ("instruction", "a standing instruction", False): (
        rf"{_FROM_NOW},? {_COMMAND}|{_COMMAND}.{{4,}}\b{_FROM_NOW}\W*$",
        r"(?:以[后後]|今后|从现在[开起]始?)(?!再|有|会|的|我[会想要就]|.{0,8}了)"
        r"(?=.{0,14}(?:请|都|不要|别|用(?!户)|记得|统一|一律|必须|务必|尽量|禁止|叫我|回答|回复))",
    ),
    ("fact", "a fact about the project", True): (
        rf"{_PROJECT} (?:now |only |no longer |does not |doesn't )?(?:uses?|runs on|targets|is (?:now )?written in"
        r"|(?:has )?(?:switched|moved|migrated))(?! (?:the|too|an?)\b) \w",
        rf"we (?:always|never|only|now|no longer) use{_A_KIND}|we use\b.* (?:in|for) {_PROJECT}\W*$",
        r"(?:本|这个|我们的?)(?:项目|仓库|代码库)[里中]?(?:现在|已经?|统一|只|不再|不)*(?:使用|采用|用的是|改用|迁移到|基于)",
    ),
    ("instruction", "a rule of the project", True): (rf"(?:in|for) {_PROJECT},? (?:we )?(?=always|never|use|keep|do)",),
    ("preference", "a stated preference", False): (
        rf"i {_HOW_MUCH}(?:{_NOT} {_HOW_MUCH})?(?:avoid|refuse|(?:prefer|like|love|enjoy|dislike|hate|despise)(?! to\b)"
        rf"|(?<=t )(?:stand|eat|drink|wear)){_A_KIND}|i (?:always|never|usually|only|exclusively) {_DO}{_A_KIND}",
        rf"i(?:'m| am) {_HOW_MUCH}(?:(?:allergic|averse|opposed) to{_A_KIND}|(?:a )?(?:strict )?veg(?:etari)?an\b)",
        r"i (?:have|follow) an? (?:[\w-]+ ){0,3}(?:allergy|intolerance|aversion|dislike|fear of|diet|preference for)\b",
        r"my (?:favou?rite|preferred) [\w ]{1,30} (?:is|are) (?!the\b)",
        r"我(?:个人|平时|一直|一般|通常|比较|更|最|很|非常)*(?:(?:不太?|不再)?(?:喜欢|偏好|习惯)|讨厌|不吃|不喝)[^\d]+$|我对.{1,12}过敏",
    ),
    ("fact", "a fact about the user", False): (
        rf"(?:my (?:name|time ?zone|native language) is|call me) (?:now )?{_NAME}",
        r"i (?:now )?(?:live in|work as an?)(?: [\w'-]+,?){1,4}\W*$",
        r"(?:我叫(?![你他她了])|我的名字[是叫])\w{1,4}\W*$|我(?:现在)?住在\w{1,12}\W*$",
    ),
}
