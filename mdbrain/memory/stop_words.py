"""Words too common to say what a text is about."""

STOP_WORDS = frozenset(
    """
    a about above after again all also am an and any are as at be because been before being below between both but by
    can cannot could did do does doing down during each few for from further had has have having he her here hers
    herself him himself his how i if in into is it its itself just may me might more most must my myself no nor not
    of off on once only or other our ours ourselves out over own please s same shall she should so some such t than
    that the their theirs them themselves then there these they this those through to too under until up us very was
    we were what when where whether which while who whom whose why will with would you your yours yourself
    """.split()  # noqa: SIM905
)

STOP_CHARACTERS = frozenset("的了是我你他她它们在有和与就都也还很吗呢吧啊呀哦这那个什么怎哪请把被着のはをにがでと")

STOP_PAIRS = frozenset({"可以", "一下", "一个", "如何", "为什", "么样", "帮我", "是否", "没有"})
