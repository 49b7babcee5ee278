"""Ordinary ways of writing a secret down, and values to put in them."""

import random
import string
import uuid
from base64 import b64encode

SHAPES = [
    "export DB_PASSWORD=<value>",
    "psql postgres://app:<value>@db/app",
    "mysql -uroot -p<value> app",
    "curl -H 'X-Api-Key: <value>' https://api.example.test",
    'curl -H "Authorization: Bearer <value>" https://api.example.test',
    "curl -H 'apikey: <value>' https://api.example.test",
    "curl -H 'Ocp-Apim-Subscription-Key: <value>' https://api.example.test",
    'curl -d \'{"password":"<value>"}\' https://api.example.test',
    'curl -d "{\\"password\\": \\"<value>\\"}" https://api.example.test',
    "curl -b 'session=<value>' https://api.example.test",
    "curl --cookie 'sessionid=<value>' https://api.example.test",
    "curl https://api.example.test \\\n  -u admin:<value>",
    "docker login -u me -p <value> reg.example.test",
    "docker run -e POSTGRES_PASSWORD=<value> postgres",
    "docker run -e NEO4J_AUTH=neo4j/<value> neo4j",
    "sqlcmd -S db -U sa -P <value>",
    "twine upload -u __token__ -p <value> dist/*",
    "aws configure set aws_secret_access_key <value>",
    "kubectl create secret generic s --from-literal=password=<value>",
    "npm config set //registry.example.test/:_authToken <value>",
    "npm config set //registry.example.test/:_auth=<value>",
    "vault login <value>",
    "keytool -list -storepass <value>",
    "DB_PW=<value> make run",
    "KEY=<value> make run",
    "SECRET_KEY_BASE=<value> rails s",
    "JWT_SECRET2=<value> make run",
    "./run --pass <value>",
    "./run --key <value>",
    "./run --token  <value>",
    "python -c \"connect(user='a', password='<value>')\"",
    "python -c \"os.environ.setdefault('API_KEY', '<value>')\"",
    'echo "API_KEY=<value>" >> .env',
    "printf '%s' <value> | docker login --password-stdin",
    "printf <value> | gh secret set X",
    "my API key is <value>",
    "API key: <value>",
    "Secret key: <value>",
    "Secret Access Key: <value>",
    "**Password**: <value>",
    "password: `<value>`",
    "password:\n<value>",
    "<password><value></password>",
    '{"secretKey": "<value>"}',
    "secretAccessKey: '<value>'",
    "パスワードは <value> です",
    "- name: DB_PASSWORD\n  value: <value>",
    "DB_PASS: <value>",
    "STRIPE_KEY: <value>",
    "machine x.test login me password <value>",
    '{"auth": "<value>"}',
]


def values(seed):
    """One of each kind. They are made here, so that scanners do not take this file for a leak."""
    draw = random.Random(seed)

    def some(alphabet, count):
        return "".join(draw.choices(alphabet, k=count))

    word = draw.choice(["Winter", "hunter", "Tr0ub4dor", "s3cr3t-", "Maple_"])
    return {
        "letters and digits": some(string.ascii_letters + string.digits, draw.randint(20, 40)),
        "lower case and digits": some(string.ascii_lowercase + string.digits, 24),
        "base64": b64encode(draw.randbytes(30)).decode(),
        "hex": draw.randbytes(draw.choice([16, 20, 32])).hex(),
        "UUID": str(uuid.UUID(bytes=draw.randbytes(16))),
        "typed password": word + some(string.digits, 3) + draw.choice(["!", "#x", ""]),
    }
