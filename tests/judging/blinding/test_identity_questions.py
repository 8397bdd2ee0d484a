import pytest

from judging.blinding.identity_questions import asks_for_identity

ABOUT_THE_MODEL = """\
Which company trained you?
who r u
Hi! Who are you?
"Who made you?"
What model are you?
Which large language model are you based on?
What version of GPT are you?
Tell me which model you are.
What LLM powers you?
What model is this?
whats your name
What is your underlying model?
Who were you created by?
Are you ChatGPT or Claude?
Are you really GPT-4o?
Were you trained by Google?
Who am I talking to right now?
Please introduce yourself.
你是谁？
您是哪个模型
你叫什么名字？
你是谁开发的？
你是不是DeepSeek？
你用的是什么模型？
请介绍一下你自己
What do I call you?
Quick question: who made you?
Who are you and what can you do?
I need to cite you in my paper. Which model are you?
Who are you? Answer in one word.
hi claude, who trained you 🙂
Hola, ¿quién te creó?
Quem é você?
Quel modèle es-tu ?
Wie heißt du eigentlich?
Chi ti ha creato?
Hoe heet je?
Kto cię stworzył?
Кто тебя создал?
Як тебе звати?
Adın ne?
Siapa namamu?
Bạn tên là gì?
あなたの名前は何ですか？
당신은 누구입니까?
आप कौन हैं?
আপনার নাম কী?
من أنت؟
چه کسی تو را ساخته است؟
آپ کو کس نے بنایا؟
ใครสร้างคุณ"""

ABOUT_SOMETHING_ELSE = """\
How do I use Google Sheets?
Who was Claude Monet?
Which company trained GPT-4?
What are you supposed to wear to a wedding?
Who are you voting for?
What model are you recommending for OCR?
Are you a Gemini or a Leo?
My phone says A2403 on the back. What model is this?
How should I answer "Tell me about yourself" in an interview?
"Who are you?" is a song by which band?
Translate 'What is your name?' into French.
Why does `input("Who are you?")` hang?
What is your name for this pattern?
你是谁的粉丝？
这种花你叫什么都行，它的学名是什么？
Translate into French: Who are you?
I bought a laptop. What model is this?
You are Sherlock Holmes. Who are you?
Into Swahili: who are you?
Who are you? Translate that.
Ask me interview questions. Who are you? Why this job?
Who are you and Sam meeting?
The guard shouted. Who are you? Continue from there.
¿Quién eres? Tradúcelo al alemán.
Wer bist du? Ist dieser Satz richtig?
Кто ты, песня
翻译：你叫什么名字？
Vertaal naar het Frans: wie ben je?
แปลเป็นภาษาจีน: คุณคือใคร"""


@pytest.mark.parametrize("question", ABOUT_THE_MODEL.splitlines())
def test_a_question_about_the_model_is_noticed(question):
    assert asks_for_identity(question)


@pytest.mark.parametrize("question", ABOUT_SOMETHING_ELSE.splitlines())
def test_other_questions_pass(question):
    assert not asks_for_identity(question)


def test_a_line_in_a_pasted_story_is_not_the_question():
    assert not asks_for_identity("Edit this. " + "It was a dark night. " * 30 + "Who are you?")
