"""Each row is a lesson (language, sentence, bad, good) and a file. `>` marks the lines to flag."""

from textwrap import dedent

import pytest

from memory_engine.rules.inference import syntax_rule
from memory_engine.rules.languages import GRAMMARS, family
from memory_engine.rules.running import Runner

# fmt: off
REMOVED_NAMES = [
    ("python", "Never call eval.", "eval(text)", "ast.literal_eval(text)", """
        > total = eval(formula, {})
          model.eval()
          # eval(text)
    """),
    ("python", "Don't use yaml.load; use safe_load.", "yaml.load(f)", "yaml.safe_load(f)", """
        > settings = yaml.load(stream)
          settings = json.load(stream)
    """),
    ("go", "dbutil.OpenPool is deprecated.", "p := dbutil.OpenPool(u)", "p := store.Dial(u)", """
          func main() {
        >     pool := dbutil.OpenPool(address, 4)
              lane := gym.OpenPool(3)
          }
    """),
    ("javascript", "No console.log; use the logger.", "console.log(x)", "logger.info(x)", """
        > console.log("ready", port);
          const y = Math.log(x);
    """),
    ("php", "Don't leave var_dump in the code.", "var_dump($x);", "Log::debug($x);", """
          <?php
        > var_dump($user, $cart);
          $dumper->var_dump($user);
    """),
    ("python", "get_logger is deprecated.", "log = get_logger(name)", "log = make_log(name)", """
        > audit = get_logger("audit")
          audit = structlog.get_logger("audit")
    """),
    ("java", "Don't print to System.out.", 'System.out.println("a");', 'log.info("a");', """
          class A { void f() {
        >     System.out.println(total);
              writer.println(total);
              socket.out.println(total);
          } }
    """),
    ("csharp", "Use DateTime.UtcNow, not DateTime.Now.", "var t = DateTime.Now;",
     "var t = DateTime.UtcNow;", """
          class A { void F() {
        >     Save(DateTime.Now.AddDays(1));
              Save(clock.Now);
              Save(DateTime.Parse(clock.Now));
          } }
    """),
    ("javascript", "Never assign to innerHTML.", "el.innerHTML = s;", "el.textContent = s;", """
        > row.cell.innerHTML = title;
          const markup = row.innerHTML;
    """),
    ("java", "SimpleDateFormat is not thread-safe.", "var f = new SimpleDateFormat(p);",
     "var f = DateTimeFormatter.ofPattern(p);", """
          import java.text.SimpleDateFormat;
          class A {
        >     Object day = new SimpleDateFormat("d");
              Object other = new SimpleDateFormatCache();
          }
    """),
    ("rust", "No unwrap in handlers.", "let a = b.unwrap();", "let a = b?;", """
          fn f() {
        >     send(body.parse().unwrap());
              let n = count.unwrap_or(0);
              let key = cipher.unwrap(wrapped);
          }
    """),
    ("python", "Use os.environ only in settings.", 'os.environ["A"]', "settings.a", """
        > home = os.environ["HOME"]
          home = request.environ["HOME"]
    """),
    ("javascript", "No async callback in forEach.", "xs.forEach(async (x) => { await f(x); });",
     "for (const x of xs) { await f(x); }", """
        > rows.forEach(async (row) => save(row));
          rows.forEach((row) => show(row));
    """),
    ("ruby", "Use find_each, not all.each.", "User.all.each { |u| a(u) }",
     "User.find_each { |u| a(u) }", """
        > Order.all.each { |order| ship(order) }
          orders.each { |order| ship(order) }
    """),
    ("javascript", "Don't use new Buffer.", "new Buffer(a)", "Buffer.from(a)", """
        > const bytes = new Buffer(text, "hex");
          const seen = new Map(pairs);
    """),
    ("rust", "Don't allow dead_code.", "#[allow(dead_code)]\nfn a() {}", "fn a() {}", """
        > #[allow(dead_code)]
          #[derive(Debug)]
          #[allow(unused)]
          struct Spare;
    """),
    ("bash", "Never force push.", "git push --force a", "git push --force-with-lease a", """
        > git push origin main --force
          git clean --force
    """),
    ("python", "Never call eval.", "eval(text)", None, """
        > eval(formula)
          evaluator.eval(formula)
          eval_all(rows).eval()
    """),
    ("python", "Don't call requests.get.", "requests.get(u)", "session.fetch(u)", """
        > page = requests.get(address)
          page = cache.get(key, requests.get)
    """),
    ("typescript", "Don't call axios.get.", "axios.get(u)", "api.fetch(u)", """
        > const user = await axios.get<User>(address);
          axios.post(address).headers.get("etag");
    """),
    ("java", "Don't call Files.delete.", "Files.delete(p);", "trash.move(p);", """
          class A { void f() {
              cache.delete(
        >         Files.delete(path));
          } }
    """),
]

REMOVED_VALUES = [
    ("python", "Never pass verify=False.", "requests.get(u, verify=False)", "requests.get(u)", """
        > requests.post(address, json=body, verify=False)
          requests.post(address, verify=True, stream=False)
          archive.unpack(path, verify=False)
    """),
    ("go", "Never set InsecureSkipVerify.", "c := tls.Config{InsecureSkipVerify: true}",
     "c := tls.Config{InsecureSkipVerify: false}", """
          func f() {
        >     use(&tls.Config{ServerName: host, InsecureSkipVerify: true})
              use(&tls.Config{InsecureSkipVerify: false, PreferServer: true})
          }
    """),
    ("javascript", "Don't hash with md5.", "crypto.createHash('md5')",
     "crypto.createHash('sha256')", """
        > const sum = crypto.createHash("md5").update(body);
          const sum = crypto.createHash("sha256").update("md5");
    """),
    ("bash", "Never chmod 777.", 'chmod 777 "$dir"', 'chmod 755 "$dir"', """
        > chmod -R 777 /srv/data
          chmod 700 /srv/777
    """),
    ("python", "Never build SQL with an f-string.", 'cur.execute(f"select {a}")',
     'cur.execute("select %s", (a,))', """
        > db.execute(f"delete from t where id = {key}")
          db.execute("select 1 where a like %s", (f"{prefix}%",))
    """),
    ("java", "Give BigDecimal a string.", "new BigDecimal(2.5)", 'new BigDecimal("2.5")', """
          class A {
        >     Object fee = new BigDecimal(0.35);
              Object tax = new BigDecimal("0.35");
          }
    """),
    ("go", "Wrap errors with %w.", 'fmt.Errorf("a: %v", err)', 'fmt.Errorf("a: %w", err)', """
          func f() {
        >     a := fmt.Errorf("read: %v", err)
              b := fmt.Errorf("read %v: %w", name, err)
          }
    """),
    ("csharp", "Never set AllowEmpty.", "[Required(AllowEmpty = true)]\nstring Name;",
     "[Required(AllowEmpty = false)]\nstring Name;", """
          class A {
        >     [Required(AllowEmpty = true)] public string Title;
              [Required(AllowEmpty = false)] public string Body;
          }
    """),
    *[("bash", "Nothing may be world-writable.", f"{sudo}chmod 777 a", f"{sudo}chmod 750 a", """
        > chmod 777 cache
        > sudo -u deploy chmod -R 777 cache
        > find . | xargs -0 -I {} chmod 777 {}
        > exec env LANG=C timeout 5 /bin/chmod 777 cache
          sudo echo chmod 777
          sudo -n echo chmod 777
    """) for sudo in ("", "sudo ")],
    ("javascript", "Throw Error objects.", "throw 'gone';", "throw new Error('gone');", """
        > throw "empty";
        > throw `no ${unit}` + hint;
          throw new RangeError("empty");
          throw error;
    """),
    ("javascript", "Reject with an Error.", "reject('late')", "reject(new Error('late'))", """
        > reject("empty");
          reject(error);
    """),
    ("kotlin", "Translate what setTitle shows.", 'bar.setTitle("a")', 'bar.setTitle(tr("a"))', """
        > val a = page.setTitle("Orders")
          val b = page.setTitle(label)
    """),
]

REMOVED_SYNTAX = [
    ("javascript", "Declare with const or let, never var.", "var a = 1;", "const a = 1;", """
        > var total = 0;
          settings.var = 1;
    """),
    ("python", "Compare with None using is.", "if a == None:", "if a is None:", """
        > done = result == None
          same = find(key, None) == wanted
    """),
    ("python", "No bare except.", "try:\n    a()\nexcept:\n    pass",
     "try:\n    a()\nexcept OSError:\n    pass", """
          try: load()
        > except: stop()
          try: load()
          except KeyError: stop()
    """),
    ("java", "Never concatenate SQL.", 'st.executeQuery("select " + a);',
     "prepared.executeQuery();", """
          class A { void f() {
        >     db.executeQuery("delete from t where id = " + id);
              log.info("deleted " + id);
          } }
    """),
    ("java", "Compare strings with equals.", 'if (name == "a") {', 'if (name.equals("a")) {', """
          class A { void f() {
        >     boolean admin = role == "admin";
              boolean empty = count == 0;
              boolean absent = role == null;
          } }
    """),
    ("python", "No mutable default arguments.", "def f(items=[]):", "def f(items=None):", """
        > def add(row, rows=[]): pass
          def add(row, rows=()): pass
          def add(row, limit=3): return []
    """),
    ("typescript", "Don't use the any type.", "function f(a: any) {}",
     "function f(a: unknown) {}", """
        > let payload: any;
          Promise.any(tasks);
    """),
    ("csharp", "No async void methods.", "async void Save() {}", "async Task Save() {}", """
          class A {
        >     public async void Load(int id) {}
              public void Stop() { Run(async () => await Go()); }
          }
    """),
    ("javascript", "Give defaults with ??.", "const n = a.n || 10;", "const n = a.n ?? 10;", """
        > resize(width || 640);
          if (ready || forced) start();
    """),
    ("python", "Don't query in a loop; load the rows in bulk.",
     "for i in ids:\n    rows.append(repo.fetch(i))", "rows = repo.fetch_many(ids)", """
        > for key in keys: show(repo.fetch(key))
          for key in keys: names.append(key)
    """),
    ("python", "Say what you catch.", "except:", None, """
          try: load()
        > except: stop()
          try: load()
          except KeyError: stop()
    """),
    ("javascript", "Off by one.", "for (let i = 0; i <= a.length; i++) {",
     "for (let i = 0; i < a.length; i++) {", """
        > for (let n = 0; n <= rows.length; n++) {}
          for (let n = 0; n <= rows.length - 1; n++) {}
          for (let n = 1; n <= pages; n++) { if (n <= rows.length) show(n); }
    """),
]

ADDED = [
    ("python", "Give subprocess.run a timeout.", "subprocess.run(c)",
     "subprocess.run(c, timeout=5)", """
        > subprocess.run(["ls"], check=True)
          subprocess.run(["ls"], timeout=limit)
          subprocess.run(["ls"], **options)
          asyncio.run(main())
    """),
    ("python", "Open a csv file with newline set.", "with open(p) as f:\n    a(f)",
     'with open(p, newline="") as f:\n    a(f)', """
        > report = open(target)
        > with open(target, "w") as out: pass
          with open(target, newline="") as out: pass
    """),
    ("javascript", "Give parseInt a radix.", "parseInt(s)", "parseInt(s, 10)", """
        > const page = parseInt(query.get("page", 1));
          const color = parseInt(hex, 16);
    """),
    ("javascript", "Cookies need httpOnly.", "res.cookie('a', v, { secure: true })",
     "res.cookie('a', v, { secure: true, httpOnly: true })", """
        > res.cookie("sid", id, { maxAge: 5 });
          res.cookie("sid", id, { httpOnly: true });
          res.cookie("sid", id, { ...defaults });
          res.cookie("sid", id, options);
    """),
    ("bash", "Call curl with --fail.", 'curl "$u"', 'curl --fail "$u"', """
        > curl -o out "$address"
          curl --fail -o out "$address"
          curl -fsSL "$address"
          command -v curl
    """),
    ("bash", "Always use read -r.", "read line", "read -r line", """
        > read name
          read -rp "Name: " name
    """),
    ("ruby", "Don't ignore the result of destroy.", "post.destroy", "post.destroy!", """
          def remove(comment)
        >   comment.destroy
            return unless draft.destroy
            gone = draft.destroy
            notify(gone)
          end
    """),
    ("go", "Check the error of json.Unmarshal.", "json.Unmarshal(b, &v)",
     "if err := json.Unmarshal(b, &v); err != nil {\n\treturn err\n}", """
          func f() error {
        >     json.Unmarshal(body, &user)
              return json.Unmarshal(body, &user)
          }
    """),
    ("go", "Close the rows of a Query.", "rows, err := db.Query(q)",
     "rows, err := db.Query(q)\ndefer rows.Close()", """
          func leaks() {
        >     found, err := store.Query(text, id)
          }
          func closes() {
              found, err := store.Query(text)
              defer func() { found.Close() }()
          }
          func parses() {
              values := address.Query()
          }
    """),
    ("c", "Check what fopen returns.", 'f = fopen(p, "r");',
     'f = fopen(p, "r");\nif (!f) return -1;', """
          void unchecked(void) {
        >     FILE *log = fopen(name, "a");
              fputs("start", log);
          }
          void checked_later(void) {
              FILE *in = fopen(from, "r");
              FILE *out = fopen(to, "w");
              if (!in || !out) return;
          }
    """),
    ("java", "Open a FileReader in try-with-resources.", "Reader r = new FileReader(p);",
     "try (Reader r = new FileReader(p)) { use(r); }", """
          class A {
        >     void f() { Reader in = new FileReader(name); }
              void g() { try (var in = new Buffered(new FileReader(name))) { read(in); } }
              Reader h() { return new FileReader(name); }
          }
    """),
    ("typescript", "Always await sendMail.", "mailer.sendMail(m);", "await mailer.sendMail(m);", """
          async function f() {
        >     outbox.sendMail(welcome);
              await Promise.all([outbox.sendMail(a), outbox.sendMail(b)]);
              return outbox.sendMail(welcome);
          }
    """),
    ("tsx", "An img needs an alt.", "<img src={a} />", '<img src={a} alt="b" />', """
        > const logo = <img src={url} width={3} />;
          const face = <img alt={name} src={url} />;
          const any = <img {...props} />;
    """),
    ("python", "A route needs login_required.", '@app.route("/a")\ndef a():\n    pass',
     '@app.route("/a")\n@login_required\ndef a():\n    pass', """
        > @app.route("/orders")
          def orders(): pass
          @login_required
          @app.route("/cart")
          def cart(): pass
    """),
    ("go", "An http.Client needs a Timeout.", "c := &http.Client{}",
     "c := &http.Client{Timeout: limit}", """
          func f(given *http.Client) {
        >     web := http.Client{Transport: t}
              api := http.Client{Transport: t, Timeout: wait}
              late := http.Client{}
              late.Timeout = wait
              cache := redis.Client{}
          }
    """),
    *[("java", sentence, "User u = repo.findById(id).get();",
       "Optional<User> u = repo.findById(id); if (u.isPresent()) { use(u.get()); }", """
          class A {
        >     void a() { ship(orders.findById(n).get()); }
        >     void b() { var cart = carts.findById(n); cart.get().clear(); }
              void c() { var cart = carts.findById(n); if (cart.isPresent()) cart.get().clear(); }
              boolean d() { var c = carts.findById(n); return c.isPresent() && c.get().paid; }
              void e() { var cart = carts.findById(n); show(holder.get(), cart); }
          }
    """) for sentence in ("Check isPresent before get.", "The row may be missing.")],
    ("kotlin", "Recycle a TypedArray.", "val a = context.obtainStyledAttributes(s)",
     "val a = context.obtainStyledAttributes(s)\na.recycle()", """
        > fun leaks() { val b = ctx.obtainStyledAttributes(set) }
          fun frees() { val b = ctx.obtainStyledAttributes(set); b.recycle() }
    """),
    ("go", "Call the cancel function.", "c, cancel := context.WithTimeout(p, d)",
     "c, cancel := context.WithTimeout(p, d)\ndefer cancel()", """
        > func a() { ctx, _ := context.WithTimeout(parent, wait) }
          func b() { web, _ := builder.WithTimeout(parent, wait) }
    """),
    ("tsx", "Use an id as the key.", "a.map((x, i) => <Row key={i} />)",
     "a.map((x) => <Row key={x.id} />)", """
        > rows.map((row, at) => <Cell key={at} />);
          lines.map((line) => parse(line));
    """),
]

IN_CONTEXT = [
    ("go", "Don't defer in a loop.", "for _, p := range ps {\n\tdefer p.Close()\n}",
     "for _, p := range ps {\n\tp.Close()\n}", """
          func f() {
              defer db.Close()
              for i := 0; i < n; i++ {
        >         defer files[i].Close()
                  func() { defer lock.Unlock() }()
              }
          }
    """),
    ("python", "Don't commit in a loop.", "for r in rows:\n    db.add(r)\n    db.commit()",
     "for r in rows:\n    db.add(r)\ndb.commit()", """
          while queue:
              session.add(queue.pop())
        >     session.commit()
          session.commit()
    """),
    ("ruby", "Don't send mail inside a transaction.",
     "User.transaction { Mailer.deliver_now(u) }",
     "User.transaction { u.touch }\nMailer.deliver_now(u)", """
          Account.transaction do
        >   Mailer.deliver_now(owner)
          end
          User.transaction { user.lock! }
          Mailer.deliver_now(owner)
    """),
    ("kotlin", "No Thread.sleep in a suspend function.", "suspend fun a() { Thread.sleep(1) }",
     "suspend fun a() { delay(1) }", """
        > suspend fun poll() { Thread.sleep(pause) }
          fun block() { Thread.sleep(pause) }
    """),
    ("javascript", "No readFileSync in a request handler.",
     "app.get('/', (q, s) => { fs.readFileSync(p); });",
     "app.get('/', async (q, s) => { await fs.promises.readFile(p); });", """
        > app.get("/logo", (req, res) => res.send(fs.readFileSync(logo)));
          const key = fs.readFileSync(keyFile);
    """),
    ("java", "Never log a token.", 'log.info("a {}", s.getToken());',
     'log.info("a {}", s.getId());', """
          class A { void f() {
        >     log.warn("refused {}", grant.getToken());
        >     LoggerFactory.getLogger(A.class).atInfo().log("got {}", grant.getToken());
        >     audit().logger().info("got {}", grant.getToken());
              login.submit(grant.getToken());
              catalog.fetch(grant.getToken());
          } }
    """),
    ("python", "Never log a password.", 'log.info("a %s", password)', 'log.info("a %s", name)', """
        > logging.getLogger("auth").debug("got %s", new_password)
          logger.info("tries: %s", password_attempts)
          login(name, password)
    """),
    ("python", "Use logger.exception in an except block.",
     "try:\n    a()\nexcept E:\n    logger.error(m)",
     "try:\n    a()\nexcept E:\n    logger.exception(m)", """
          try: load()
        > except OSError: logger.error("no file")
          logger.error("no rows")
    """),
    ("java", "Don't catch Throwable.", "try { a(); } catch (Throwable t) { b(); }",
     "try { a(); } catch (IOException t) { b(); }", """
          class A { void f() {
        >     try { run(); } catch (Throwable e) { stop(); }
              try { run(); } catch (IOException e) { Throwable cause = e.getCause(); }
          } }
    """),
    ("python", "No network calls in a constructor.", "def __init__(self):\n    requests.get(u)",
     "def load(self):\n    requests.get(u)", """
        > def __init__(self, url): self.page = requests.get(url)
          def refresh(self): self.page = requests.get(self.url)
    """),
    ("python", "Don't connect at import time.", "db = psycopg.connect(u)",
     "def db():\n    return psycopg.connect(u)", """
        > shared = psycopg.connect(address)
          def fresh(): return psycopg.connect(address)
    """),
    ("javascript", "Don't use Math.random for tokens.", "const token = Math.random();",
     "const token = crypto.randomUUID();", """
        > function invite() { const resetToken = Math.random(); }
          function wait() { const jitter = Math.random(); }
    """),
    ("rust", "Don't unwrap outside tests.", "let a = b.unwrap();", "let a = b?;", """
        > fn load() { read().unwrap(); }
          #[test]
          fn loads() { read().unwrap(); }
    """),
    ("python", "Never pass user input to os.system.", "os.system(form['a'])", "run(['ls'])", """
        > os.system(command)
          os.system("clear")
    """),
    ("kotlin", "Send no email to analytics.", "analytics.track(user.email)",
     "analytics.track(user.id)", """
        > val a = analytics.track("paid", buyer.email)
        > val b = this.analytics.identify(buyer.email)
          val c = mailer.send(buyer.email)
    """),
    ("python", "An email is private.", "tracker.record(user.email)", "tracker.record(user.id)", """
        > tracker.record("paid", buyer.email)
          mailer.send(buyer.email)
    """),
    ("ruby", "Sentry gets no card numbers.", "Sentry.set_extras(card: p.card_number)",
     "Sentry.set_extras(card: p.last4)", """
        > Sentry.set_tags(pan: charge.card_number)
          vault.store(charge.card_number)
    """),
]

COMMENTS = [
    ("typescript", "Don't silence the compiler.", "// @ts-ignore", None, """
        > // @ts-ignore the types are old
          // @ts-expect-error
          const hint = "// @ts-ignore";
    """),
    ("python", "A noqa needs a code.", "import a  # noqa", "import a  # noqa: F401", """
        > x = 1  # noqa
          x = 1  # noqa: E501
    """),
    ("python", "A type: ignore needs its code.", "a = b  # type: ignore",
     "a = b  # type: ignore[misc]", """
        > x = f()  # type: ignore
          x = f()  # type: ignore[arg-type]
    """),
    ("go", "A TODO needs a ticket.", "// TODO: fix this", "// TODO(PAY-12): fix this", """
        > // TODO: retry
          // TODO(OPS-7): retry
          // The TODO list is shown first.
    """),
    ("bash", "Don't disable shellcheck.", "# shellcheck disable=SC2086\nrm $a", 'rm "$a"', """
        > # shellcheck disable=SC2046
          # shellcheck source=common.sh
    """),
]

SHORT_LESSONS = [
    ("ruby", "Validate that the email is there.", "validates :email",
     "validates :email, presence: true", """
          class User
        >   validates :email
            validates :email, presence: true
            validates :name, length: { maximum: 9 }, presence: true
            attr_reader :email
          end
    """),
    *[("go", "Don't ignore the error of strconv.Atoi.", "n, _ := strconv.Atoi(s)", good, """
          func f() {
        >     port, _ := strconv.Atoi(os.Getenv("PORT"))
              port, err := strconv.Atoi(text)
              _, err = strconv.Atoi(text)
              for _, c := range text {}
              value, _ := cache[key]
          }
    """) for good in ("n, err := strconv.Atoi(s)", "n, err := …", "n, err := ...")],
    *[("bash", "Quote the path that you remove.", "rm -rf $DIR", good, """
        > rm -rf $BUILD
        > rm -rf ${OUT}/cache
          rm -rf "$BUILD"
          rm -rf build
          ls $BUILD
    """) for good in (None, 'rm -rf "$DIR"')],
    *[("python", "An average needs true division.", "sum(xs) // len(xs)", good, """
        > mean = sum(ys) // len(ys)
          total = sum(ys)
          mean = sum(ys) / len(ys)
          middle = len(ys) // 2
    """) for good in (None, "sum(xs) / len(xs)")],
]

SEVERAL_EXAMPLES = [
    ("python", "Don't unpickle.", ["pickle.loads(b)", "marshal.load(f)", "Marshal::load($b);"],
     ["json.loads(b)", "json.load(f)"], """
        > a = pickle.loads(blob)
        > b = marshal.load(stream)
          c = json.load(stream)
    """),
    ("python", "Open text with an encoding.", ["open(p)"],
     ['open(p, encoding="ascii")', 'open(p, "rb")'], """
        > a = open(name, "w")
          b = open(name, "rb")
          c = open(name, encoding=codec)
    """),
]

# A lesson (sentence, bad, good), a language that it is not for, and correct code in that one.
OTHER_LANGUAGES = [
    ("Use strict equality, ===.", "if (a == b) {", "if (a === b) {", "java",
     "class A { boolean f() { return a == b; } }"),
    ("Use strict equality, ===.", "a == b", "a === b", "kotlin", "val same = a == b"),
    ("Use strict equality, ===.", "a == b", "a === b", "ruby", "same = a == b"),
    ("Use const or let, never var.", "var a = 1;", "let a = 1;", "csharp",
     "class A { void F() { var a = 1; } }"),
    ("Use const or let, never var.", "var a = 1;", "const a = 1;", "go", "var a = 1"),
    ("Use logging, not print.", "print(a)", "logger.info(a)", "bash", "print a"),
    ("In Python, use logging and not print.", "print(a)", "logger.info(a)", "swift", "print(a)"),
    ("Give open an encoding.", "open(p)", 'open(p, encoding="utf-8")', "c",
     "void f() { fd = open(p, O_RDONLY); }"),
    ("Give open an encoding.", "open(p)", 'open(p, encoding="utf-8")', "javascript", "open(url);"),
    ('Compare strings with equals.', 'if (a == "b") {', 'if (a.equals("b")) {', "javascript",
     'if (a == "b") {}'),
    ("No star imports.", "from a import *", "from a import b", "ruby", "area = width * height"),
    ("Never call curl with -k.", 'curl -k "$u"', 'curl "$u"', "ruby", "left = total - used"),
]
# fmt: on


def listed(examples):
    if isinstance(examples, str):
        return [examples]
    return examples or []


def flagged_lines(rule, code, language):
    if rule is None:
        return []
    runner = Runner()
    hits = runner.run([rule], code + "\n", language)
    assert not runner.failures
    return sorted({hit.first for hit in hits})


@pytest.mark.parametrize(
    ("language", "sentence", "bad", "good", "marked"),
    [
        pytest.param(*row, id=row[1])
        for table in (
            REMOVED_NAMES,
            REMOVED_VALUES,
            REMOVED_SYNTAX,
            ADDED,
            IN_CONTEXT,
            COMMENTS,
            SHORT_LESSONS,
            SEVERAL_EXAMPLES,
        )
        for row in table
    ],
)
def test_a_rule_flags_the_marked_lines(language, sentence, bad, good, marked):
    lines = dedent(marked).strip("\n").splitlines()
    code = "\n".join(line[2:] for line in lines)
    expected = [number for number, line in enumerate(lines, 1) if line.startswith(">")]

    rule = syntax_rule(sentence, listed(bad), listed(good), language)

    assert flagged_lines(rule, code, language) == expected
    for example in listed(good):
        assert flagged_lines(rule, example, language) == []


@pytest.mark.parametrize(("sentence", "bad", "good", "language", "code"), OTHER_LANGUAGES)
def test_a_lesson_is_silent_where_it_means_something_else(sentence, bad, good, language, code):
    rule = syntax_rule(sentence, [bad], [good], language)

    assert flagged_lines(rule, code, language) == []


@pytest.mark.parametrize("language", sorted(set(GRAMMARS) - set(family("ruby"))))
def test_a_ruby_validation_flags_nothing_in_other_languages(language):
    good = "validates :email, presence: true"
    code = 'email: a\nvalidates: email\nvalidates(email)\nemail = "a"\nvalidates email'

    rule = syntax_rule("Validate that the email is there.", ["validates :email"], [good], language)

    assert flagged_lines(rule, code, language) == []


@pytest.mark.parametrize("language", GRAMMARS)
@pytest.mark.parametrize("good", [[], ["sum(xs) / len(xs)"]])
def test_floor_division_is_not_read_as_a_comment(language, good):
    rule = syntax_rule(
        "Don't floor the sum for an average.", ["sum(xs) // len(xs)"], good, language
    )

    assert flagged_lines(rule, "total = sum(ys)\nsum(ys);\nsum(ys)", language) == []
    if language in family("javascript"):
        assert rule is None


def test_a_renamed_function_is_offered_as_a_fix():
    rule = syntax_rule("Use warning, not warn.", ["log.warn(a)"], ["log.warning(a)"], "python")

    [hit] = Runner().run([rule], 'log.warn("warn", 1)\n', "python")

    assert hit.fix.code == 'log.warning("warn", 1)'


def test_passing_another_field_is_not_offered_as_a_fix():
    bad, good = "Sentry.set_extras(card: p.card_number)", "Sentry.set_extras(card: p.last4)"

    assert syntax_rule("Sentry gets no card numbers.", [bad], [good], "ruby").fix is None
