"""Made-up secrets of many kinds, built at run time so that no scanner flags the repository."""

import random
import string

ALPHANUMERIC = string.ascii_letters + string.digits
HEX = "0123456789abcdef"


def planted_secrets(seed=0):
    """Kind -> (a text that holds a secret, the part of it that must not survive)."""
    chance = random.Random(seed)

    def noise(length, alphabet=ALPHANUMERIC):
        return "".join(chance.choices(alphabet, k=length))

    def kind(before, secret, after=""):
        return before + secret + after, secret

    word = "plum" + noise(3, string.digits) + "tree"
    armour = "-----BEGIN " + "RSA PRIVATE" + " KEY-----\n"
    return {
        "aws key id": kind("AK" + "IA", noise(16, string.ascii_uppercase + "234567")),
        "aws secret": kind("aws_secret_access_key = ", noise(18) + "/" + noise(10) + "+" + noise(10)),
        "github": kind("gh" + "p_", noise(36)),
        "github fine-grained": kind("github" + "_pat_", noise(22) + "_" + noise(59)),
        "gitlab": kind("gl" + "pat-", noise(20)),
        "slack": kind("xo" + "xb-", noise(12, string.digits) + "-" + noise(24)),
        "stripe": kind("sk" + "_live_", noise(24)),
        "stripe webhook": kind("wh" + "sec_", noise(32)),
        "openai": kind("sk" + "-proj-", noise(48)),
        "anthropic": kind("sk" + "-ant-api03-", noise(90)),
        "google": kind("AI" + "za", noise(35)),
        "npm": kind("np" + "m_", noise(36)),
        "pypi": kind("py" + "pi-", "AgEI" + noise(60)),
        "hugging face": kind("h" + "f_", noise(34, string.ascii_letters)),
        "sendgrid": kind("S" + "G.", noise(22) + "." + noise(43)),
        "twilio": kind("S" + "K", noise(32, HEX)),
        "digitalocean": kind("do" + "p_v1_", noise(64, HEX)),
        "shopify": kind("shp" + "at_", noise(32, HEX)),
        "mailgun": kind("ke" + "y-", noise(32, HEX)),
        "vault": kind("hv" + "s.", noise(24)),
        "telegram": kind(noise(9, string.digits) + ":", "AA" + noise(33)),
        "jwt": kind("ey" + "J" + noise(20) + ".ey" + "J" + noise(30) + ".", noise(43)),
        "private key": kind(armour, noise(64), "\n" + armour.replace("BEGIN", "END")),
        "private key, cut short": kind(armour, noise(9)),
        "url credentials": kind("git clone https://dev:", word, "@git.example.com/shop.git"),
        "url password with an at sign": kind("postgres://app:p@", word, "@db:5432/shop"),
        "url without a user": kind("redis://:", word, "@cache:6379"),
        "connection string": kind("Server=db;User Id=sa;Password=", word, ";Encrypt=true"),
        "storage account": kind("AccountName=shop;AccountKey=", noise(86) + "=="),
        "bearer header": kind('curl -H "Authorization: Bearer ', noise(14, HEX), '" localhost'),
        "basic header": kind("Authorization: Basic ", noise(14) + "=="),
        "api key header": kind("curl -H 'X-Api-Key: ", noise(32, HEX), "'"),
        "cookie": kind("Cookie: theme=dark; sid=", noise(12)),
        "variable": kind("export DB_PASSWORD=", "swordfish", " && make"),
        "short variable name": kind("DB_PASS=", word),
        "variable with a suffix": kind("SECRET_KEY_BASE=", noise(64, HEX)),
        "any key variable": kind("MAPS_KEY=", noise(32, HEX)),
        "json field": kind('{"client_secret": "', "two words", '"}'),
        "escaped json field": kind('{\\"password\\": \\"', word, '\\"}'),
        "yaml field": kind("db:\n  password: ", "swordfish", "\n  port: 5432"),
        "xml field": kind("<password>", word, "</password>"),
        "npmrc": kind("//registry.example.com/:_authToken=", noise(8, HEX) + "-" + noise(12, HEX)),
        "flag": kind("deploy --password ", "swordfish", " --fast"),
        "flag with equals": kind("deploy --token=", noise(10)),
        "curl user": kind("curl -s -u admin:", "swordfish", " localhost"),
        "mysql": kind("mysql -u root -p", "swordfish", " shop"),
        "sshpass": kind("sshpass -p ", word, " ssh box"),
        "docker login": kind("docker login -u dev -p ", word),
        "redis": kind("redis-cli -a ", word, " ping"),
        "sql": kind("CREATE USER app WITH PASSWORD '", "swordfish", "';"),
        "netrc": kind("machine example.com login dev password ", word),
        "slack webhook": kind("https://hooks." + "slack.com/services/T0/B0/", noise(24)),
        "discord webhook": kind("https://discord.com/api/" + "webhooks/1234/", noise(60)),
        "signed url": kind("https://files.example.com/a.zip?X-Amz-Signature=", noise(64, HEX), "&v=2"),
        "sas url": kind("https://files.example.com/a?sv=2024&sig=", noise(12) + "%3D"),
        "prose": kind("the password is ", word, ", keep it safe"),
        "prose with a plain word": kind("the staging password is ", "swordfish"),
        "prose with an owner": kind("the api key for staging is ", noise(32, HEX), "."),
        "prose abroad": kind("密码是", word),
        "random string": kind("try it with ", noise(40)),
    }
