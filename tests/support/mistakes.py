"""Everyday mistakes: the line, its fix, the mistake made again, and lines that are fine."""

from typing import NamedTuple

from tests.support.mind import edit


class Mistake(NamedTuple):
    suffix: str
    title: str
    before: str
    after: str
    repeats: tuple[str, ...]
    fine: tuple[str, ...]
    says_fix: bool = True
    """Whether the title speaks of a fix or names the code. If not, repeats are only related."""

    def fix(self):
        frame = "first_step()\nprepare(payment)\n{}\nfinish(payment)\nlast_step()"
        return edit(f"src/pay.{self.suffix}", frame.format(self.before), frame.format(self.after))

    def adding(self, line):
        """A diff whose line 3, in another file, is the given one."""
        return edit(f"lib/refund.{self.suffix}", "", f"begin()\ncheck(order)\n{line}\nend()")


MISTAKES = [
    Mistake(
        "js",
        "Stop serialising whole payments in the log",
        'logger.info("charging " + JSON.stringify(payment));',
        'logger.info("charging", { id: payment.id });',
        (
            'logger.info("refund " + JSON.stringify(order));',
            "logger.info(`refund requested: ${JSON.stringify(refund)}`);",
            'log.debug("refunding", JSON.stringify(request.body));',
        ),
        ('logger.info("refund", { id: order.id });', "const order = JSON.parse(body);"),
    ),
    Mistake(
        "js",
        "Remove JSON.stringify from the payment log",
        "logger.info('payment processed', JSON.stringify(payload));",
        "logger.info('payment processed', payload.id);",
        ("logger.info('refund issued', JSON.stringify(refund));", "console.log(JSON.stringify(r))"),
        ("logger.info('refund issued', refund.id);", "logger.info('refund issued');"),
    ),
    Mistake(
        "py",
        "Fix code execution through uploaded settings",
        "settings = yaml.load(stream)",
        "settings = yaml.safe_load(stream)",
        ("rules = yaml.load(handle)", "return yaml.load(path.read_text())"),
        ("rules = yaml.safe_load(handle)", "rules = json.load(handle)"),
    ),
    Mistake(
        "py",
        "Workers hung when the gateway was down",
        "response = requests.get(url)",
        "response = requests.get(url, timeout=10)",
        ("reply = requests.get(address)",),
        ("reply = requests.get(address, timeout=3)", "reply = cache.get(address)"),
    ),
    Mistake(
        "py",
        "Fix SQL injection in the user lookup",
        """cursor.execute("SELECT * FROM users WHERE id = '%s'" % user_id)""",
        """cursor.execute("SELECT * FROM users WHERE id = %s", (user_id,))""",
        ("""cur.execute("SELECT * FROM orders WHERE ref = '%s'" % ref)""",),
        ("""cur.execute("SELECT * FROM orders WHERE ref = %s", (ref,))""",),
    ),
    Mistake(
        "py",
        "Use aware timestamps",
        "created = datetime.utcnow()",
        "created = datetime.now(timezone.utc)",
        ("order.closed_at = datetime.utcnow()",),
        ("order.closed_at = datetime.now(timezone.utc)",),
        says_fix=False,
    ),
    Mistake(
        "go",
        "Fix goroutine leak",
        "errCh := make(chan error)",
        "errCh := make(chan error, 1)",
        ("failures := make(chan error)",),
        ("failures := make(chan error, 1)", "names := make([]string, 0)"),
    ),
    Mistake(
        "go",
        "Wrap errors",
        'return fmt.Errorf("open store: %v", err)',
        'return fmt.Errorf("open store: %w", err)',
        ('return nil, fmt.Errorf("read order %d: %v", id, cause)',),
        ('return fmt.Errorf("read order: %w", err)', 'fmt.Printf("%v", order)'),
        says_fix=False,
    ),
    Mistake(
        "c",
        "Fix buffer overflow",
        "strcpy(buffer, name);",
        "strlcpy(buffer, name, sizeof(buffer));",
        ("strcpy(target, host);",),
        ("strlcpy(target, host, sizeof(target));", "strcmp(target, host);"),
    ),
    Mistake(
        "java",
        "Tokens were predictable",
        "Random random = new Random();",
        "Random random = new SecureRandom();",
        ("Random source = new Random();",),
        ("Random source = new SecureRandom();", "Order order = new Order();"),
        says_fix=False,
    ),
    Mistake(
        "rs",
        "Don't panic on a bad port",
        "let port = text.parse::<u16>().unwrap();",
        "let port = text.parse::<u16>()?;",
        ("let retries = value.parse::<u16>().unwrap();",),
        ("let retries = value.parse::<u16>()?;",),
    ),
    Mistake(
        "rb",
        "Fix memory blow-up in the nightly job",
        "User.all.each do |user|",
        "User.find_each do |user|",
        ("User.all.each do |member|", "Order.all.each do |order|"),
        ("Order.find_each do |order|", "lines.each do |line|"),
    ),
    Mistake(
        "ts",
        "Fix off-by-one",
        "for (let i = 0; i <= items.length; i++) {",
        "for (let i = 0; i < items.length; i++) {",
        ("for (let n = 0; n <= rows.length; n++) {",),
        ("for (let n = 0; n < rows.length; n++) {", "if (total <= limit) {"),
    ),
    Mistake(
        "php",
        "Hash passwords properly",
        "$hash = md5($password);",
        "$hash = password_hash($password, PASSWORD_DEFAULT);",
        ("$stored = md5($secret);",),
        ("$stored = password_hash($secret, PASSWORD_DEFAULT);", "$name = trim($input);"),
        says_fix=False,
    ),
]
