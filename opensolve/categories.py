"""Categorise a question by its keywords, in English and Chinese. No model is called, and the text is sent nowhere."""

import math
import re

from django.db.models import TextChoices
from django.utils.translation import gettext_lazy, pgettext_lazy


class Category(TextChoices):
    CODING = "coding", pgettext_lazy("category", "Coding")
    MATHS = "maths", gettext_lazy("Maths and logic")
    SCIENCE = "science", pgettext_lazy("category", "Science")
    HEALTH = "health", pgettext_lazy("category", "Health")
    BUSINESS = "business", pgettext_lazy("category", "Business")
    SOCIETY = "society", gettext_lazy("History and society")
    WRITING = "writing", gettext_lazy("Writing and language")
    GENERAL = "general", pgettext_lazy("category", "General")


# For each category: strong keywords, then weak ones. A * stands for any ending.
_WORDS = {
    Category.CODING: (
        "python javascript typescript java c++ c# golang kotlin php sql postgres* mysql sqlite html css regex* bash "
        "powershell docker* kubernetes linux ubuntu git github django reactjs vue angular node.js nodejs numpy pandas "
        "pytorch tensorflow api json yaml debug* compiler* programming traceback frontend backend recursi* matlab "
        "programmer* developer* assembly nasm cuda haskell scala perl ruby lua vba excel flask fastapi "
        "terraform ansible nginx aws azure npm pip sdk verilog tcp dns unity3d typeerror segfault dataframe* "
        "代码 编程 算法 数据库 正则 报错 前端 后端 编译 脚本 爬虫 数组 链表 递归",
        "code coding program function* script* algorithm* database* server* software array* class variable* string "
        "library framework app bug* error implement* deploy* query rust swift react file* http* dataset* csv "
        "command terminal 程序 函数 服务器 软件 接口 字符串 变量 实现",
    ),
    Category.MATHS: (
        "math maths mathemat* equation* theorem* integral* derivative* polynomial* algebra* calculus geometr* "
        "eigen* probabilit* inequality triangle* logarithm* divisible remainder riddle* puzzle* arithmetic quadratic* "
        "trigonometr* pythagor* factorial* "
        "数学 方程 定理 积分 导数 概率 矩阵 几何 代数 三角形 质数 素数 不等式 等于多少 逻辑题 余数",
        "prove proof solve calculat* compute sum prime integer* fraction* percent* matrix vector* angle* radius "
        "area variance median statistic* logic* digit* 证明 计算 求解 面积 整数 平均",
    ),
    Category.SCIENCE: (
        "physic physics chemi* biolog* quantum molecul* atom atoms electron electrons photosynthesis gravit* galax* "
        "astronom* thermodynamic* dna genetic* species ecosystem* geolog* planet* voltage relativity enzyme* "
        "物理 化学 生物 量子 分子 原子 光合作用 引力 天文 基因 行星 黑洞 电路 物种 相对论",
        "scien* energy climate evolution cell cells earth sun moon sky universe orbit* experiment* force light heat "
        "temperature atmospher* ocean* animal* plant* electric* 科学 能量 气候 进化 细胞 地球 太阳 天空 宇宙 实验",
    ),
    Category.HEALTH: (
        "symptom* disease* diagnos* medic* vaccin* cancer* diabet* infection* pregnan* nutrition* dosage headache* "
        "insomnia therap* antibiotic* surgery fever cholesterol ibuprofen workout* "
        "症状 疾病 治疗 疫苗 癌 糖尿病 感冒 发烧 血压 失眠 营养 减肥 怀孕 头痛 药",
        "health* doctor* patient* pain* diet* sleep* stress anxiety depress* exercis* blood drug* vitamin* calorie* "
        "muscle* 健康 医生 医院 饮食 睡眠 锻炼 焦虑 疼",
    ),
    Category.BUSINESS: (
        "business* marketing startup* invest investing investment* investor* revenue* financ* economic* economy "
        "inflation mortgage* tax taxes accounting entrepreneur* salary profit* monetary fiscal "
        "商业 营销 创业 投资 股票 财务 金融 经济 通货膨胀 利率 贷款 利润 税",
        "company companies market* customer* sales pricing stock* budget* strateg* brand* loan* bank* employee* "
        "product career* negotiat* 公司 市场 客户 销售 企业 品牌 成本 工资",
    ),
    Category.SOCIETY: (
        "history historical empire* dynasty medieval philosoph* politic* election* democra* religio* constitution* "
        "civili[sz]ation* ethic* lawsuit* coloni[sz]* "
        "历史 朝代 唐朝 宋朝 明朝 清朝 帝国 哲学 政治 选举 宗教 宪法 法律 伦理 战争 革命",
        "war wars century ancient government* law laws legal* societ* cultur* president* king revolution* moral* "
        "rights court treaty 古代 政府 社会 文化 皇帝 道德",
    ),
    Category.WRITING: (
        "poem* poetry haiku sonnet* limerick* lyrics essay* story stories screenplay* rewrite rephrase paraphrase "
        "proofread* translat* grammar summari[sz]e slogan* fiction roleplay "
        "诗 故事 小说 作文 翻译 润色 改写 文案 歌词 剧本 语法 写一篇 写一封",
        "draft compose letter email blog article paragraph* sentence* speech novel character* tone dialogue "
        "song review pretend word* 写 文章 邮件 句子 总结 演讲",
    ),
}
_SHAPES = {
    Category.CODING: re.compile(
        r"```|\b(?:def|func|fn) \w{1,60}\(|#include ?<|\w\(\)|[;{]\s{0,3}\n\s{0,20}}|\b[a-z]{2,30}_[a-z]{2}"
        r"|\b(?:write|create|make|build|fix|generate|implement|this|following) (?:\w{1,20} ){0,3}"
        r"(?:code|program|script|function|app|class|query)\b"
    ),
    Category.WRITING: re.compile(
        r"\b(?:write|draft|compose|edit|improve) (?:\w{1,20} ){0,4}"
        r"(?:letter|email|blog|post|article|speech|review|song|paragraph|message|description|outline)\b"
    ),
    Category.MATHS: re.compile(r"\\(?:frac|int|sum|sqrt)|[\dxyn)] ?[+*×÷^] ?[\dxyn(]|\b[a-z]\([a-z]\) ?=|[∫√∑π]"),
}
_STRONG, _WEAK = 2, 1
_SHORT = 100  # bytes, which count Chinese more fairly than characters do
_ENDS = 1500  # characters read from each end, since a request comes before or after any pasted text


def _pattern(words: str) -> re.Pattern[str]:
    def one(word: str) -> str:
        escaped = word.replace("+", r"\+").replace(".", r"\.").replace("*", "[a-z]{0,12}")
        return rf"(?<![a-z]){escaped}(?![a-z])" if word.isascii() else word

    return re.compile("|".join(map(one, words.split())))


_PATTERNS = {category: (_pattern(strong), _pattern(weak)) for category, (strong, weak) in _WORDS.items()}


def categorise(question: str) -> Category:
    """The category with the most evidence. A single weak keyword is enough only in a short question."""
    text = (question if len(question) <= 2 * _ENDS else f"{question[:_ENDS]}\n{question[-_ENDS:]}").lower()

    def evidence(category: Category) -> tuple[int, float]:
        strong, weak = _PATTERNS[category]
        points = _STRONG * len(set(strong.findall(text))) + _WEAK * len(set(weak.findall(text)))
        if category in _SHAPES and _SHAPES[category].search(text):
            points += _STRONG
        # In a tie the earlier keyword wins, as the task usually comes before its subject.
        first = strong.search(text)
        return points, -first.start() if first else -math.inf

    best = max(_PATTERNS, key=evidence)
    return best if evidence(best)[0] >= (_WEAK if len(text.encode()) <= _SHORT else _STRONG) else Category.GENERAL
