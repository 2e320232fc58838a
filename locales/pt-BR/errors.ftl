### What is wrong with a field, and why an operation is refused.
### The APIs and the commands answer with the English texts, so programs may rely on them.

## Several errors in one line

field-error = { $field } { $error }
and-also = { $first }, e { $second }

## Any field

blank = não pode ficar em branco
control-character = não pode conter quebra de linha, NUL ou outro caractere de controle
given-twice = foi informado mais de uma vez
idempotency-key-reused = Esta Idempotency-Key já foi usada com outro corpo. Dê uma chave nova a cada nova requisição
invalid = é inválido
invisible-character = tem um caractere invisível, { $code }, que costuma vir em texto colado; digite de novo
not-a-choice = deve ser uma das opções
not-boolean = deve ser true ou false
not-integer = deve ser um inteiro
not-list = deve ser uma lista
not-list-of-objects = deve ser uma lista de objetos
not-list-of-strings = tem um valor que não é texto
not-number = deve ser um número
not-object = deve ser um objeto
not-one-of = deve ser um destes: { $choices }
not-positive = deve ser maior que 0
not-string = deve ser um texto
not-uuid = deve ser um UUID
not-whole-number = deve ser um número inteiro
not-whole-number-in-range = deve ser um número inteiro de { $min } a { $max }
not-whole-number-up-to = deve ser um número inteiro, no máximo { $max }
item-lacks-member = tem um item sem { $member }
item-has-unknown-member = tem um item com o membro desconhecido { $member }; os conhecidos são: { $known }
out-of-range = deve estar entre { $min } e { $max }
taken = já está em uso
too-long = deve ter no máximo { $max } caracteres
too-long-with-control-character = deve ter no máximo { $max } caracteres e não pode conter quebra de linha, NUL ou outro caractere de controle
too-short = deve ter no mínimo { $min } caracteres
unreadable-json-value = tem um escape \u inválido, um número grande demais ou níveis demais

## Filters and pages of a list

all-required = deve ser true quando não há filtro
bad-account-cursor = deve ser o next_cursor de uma página anterior
bad-cursor = não é um next_cursor desta lista
before-since = não pode ser anterior ao início
belongs-in-body = deve ir no corpo JSON, não na query
not-single-value = deve ser um único valor, não uma lista ou um objeto
not-time = deve ser um horário como 2026-03-01T14:30:00Z, uma data como 2026-03-01 ou um tempo decorrido como 2h
unknown-field = é desconhecido; os conhecidos aqui são: { $known }
unknown-field-none-known = é desconhecido; aqui não se aceita nenhum campo

## Accounts, keys and users

in-the-future = está no futuro; um horário sem fuso está em UTC
reference-bad-character = não pode ter vírgula nem espaço
reference-taken = outra conta já tem a referência { $reference }
reference-beside-id = não pode vir junto com account_id; informe só um deles
unknown-accounts = não corresponde a nenhuma conta: { $items }
too-many-accounts = pode indicar até { $max } contas
one-account-only = pode indicar só uma conta aqui
account-id-taken = já existe uma conta com este ID
invalid-addresses = contém endereços inválidos: { $items }
invalid-permissions = contém permissões inválidas: { $items }
not-email = deve ser um único endereço, como nome@example.com
password-not-hashed = não pôde ser processada; tente de novo
passwords-differ = não é igual à primeira

## Webhooks

certificate-expired-on = expirou em { $date }
certificate-unusable = não é seguro: { $cause }
dialect-fixed = não pode ser alterado; crie outro webhook
fixed-as = não pode ser definido aqui; omita-o ou informe { $present }
id-reserved = é reservado para uso interno; informe outro, ou nenhum
import-only = só pode ser informado por uma importação
header-bad-character = há um caractere fora do ASCII imprimível em { $key }
header-bad-key = o nome do cabeçalho { $number } é inválido: use de 1 a { $max } letras, dígitos ou hifens, como X-Api-Key
header-empty = não tem valor para { $key }
header-masked = tem *** no lugar do valor de { $key }. Omita o valor para mantê-lo
header-needs-value = falta o valor do cabeçalho { $number }, que é novo
header-reserved = não é possível definir { $key }, que é reservado
header-too-long = o valor de { $key } passa de { $max } caracteres
header-twice = não é possível definir { $key } duas vezes
https-required = A URL deve usar HTTPS
invalid-pattern = tem um padrão que não abrange nenhum evento do seu dialeto. Escreva * para todos, ou um início como pix.payout.*
invalid-events = contém eventos inválidos: { $items }
key-of-another-certificate = não é a chave do primeiro certificado da cadeia
key-unsupported = deve ser RSA de 2048 a 4096 bits, EC ou Ed25519
no-secret-to-rotate = Um webhook { $dialect } não tem segredo próprio: ele é assinado com a chave da conta
oauth2-beside-authorization = O OAuth 2 não pode ser usado junto com um cabeçalho Authorization ou uma senha na URL, pois o token ocupa esse cabeçalho
operator-only = só pode ser definido por um operador
pem-damaged = tem um bloco PEM danificado ou incompleto
pem-is-der = é um certificado em DER, e não PEM. Converta: openssl x509 -inform der -in ARQUIVO -out certificado.pem
pem-is-pkcs12 = é um arquivo PKCS#12 (.pfx ou .p12), e não PEM. Converta e use o resultado como certificado e como chave: openssl pkcs12 -in ARQUIVO.pfx -nodes -legacy -out cliente.pem
pem-no-certificate = não contém um certificado; use PEM, com -----BEGIN CERTIFICATE-----
pem-no-key = não contém uma chave privada inteira em PEM. Converta a que estiver em DER ou tiver senha: openssl pkey -in ARQUIVO -out key.pem
pem-other-block = tem um bloco de { $label }, que não pode ser usado. Informe cada certificado como -----BEGIN CERTIFICATE-----
secret-bad-form = deve ser { $prefix } seguido do base64 de { $min } a { $max } bytes
secret-fixed = não pode ser alterado aqui; use rotate-secret
secret-on-fypay = não se aplica a um webhook FyPay, que é assinado com a chave da conta
token-url-https-required = A URL do token deve usar HTTPS
token-url-with-password = não pode conter usuário ou senha; informe-os como ID e segredo do cliente
too-many-headers = deve ter no máximo { $max } cabeçalhos
too-many-webhooks = Uma conta pode ter no máximo { $max } webhooks
unsigned-in-dialect = não se aplica a um webhook { $dialect }
unsigned-with-secret = não pode ser definido junto com um segredo
url-backslash = não pode conter barra invertida
url-bad-host = deve ter um nome de host ou endereço IP válido
url-bad-port = deve ter uma porta de 1 a 65535
url-control-character = não pode conter quebras de linha ou outros caracteres de controle
url-cut-password = parece ter /, ? ou # na senha, o que encerra o host antes da hora; escreva-os como %2F, %3F e %23, e qualquer @ depois do host como %40
url-not-encoded = tem um caractere que precisa ser codificado com %
url-not-http = deve começar com https:// ou http://
url-scheme-twice = tem http ou https duas vezes no início
webhook-id-taken = um webhook com este ID já existe ou foi excluído

## Publishing

account-id-differs = deve ser o inteiro { $account_id }, como na requisição
differs-from-key-header = difere do cabeçalho Idempotency-Key; envie uma só chave
duplicate-member = tem um membro repetido: { $name }
lone-surrogate = tem metade de um par \u em { $name }
member-required = é obrigatório: { $choices }
member-wrong = deve ser { $choices }
nested-too-deep = tem mais de { $max } níveis
not-json = não é JSON válido: { $cause }
not-json-object = deve ser um objeto JSON
not-utf8 = não é UTF-8 válido no byte { $position }
test-not-publishable = não pode ser { $name }, que só é enviado ao testar um webhook
unknown-event = não é um evento conhecido: { $name }

## Importing

differs-from-account = difere em { $fields } da conta { $id }, como está guardada ou como uma linha anterior a descreve
differs-for-good = difere em { $fields } do webhook { $id }, e isso nunca pode mudar
differs-from-line = difere em { $fields } do mesmo webhook na linha { $line }
differs-from-webhook = difere em { $fields } do webhook { $id } já guardado. Só --update o sobrescreve
import-needs-secret = não pode ficar em branco, pois o receptor só conhece o atual (se não houver, defina unsigned)
import-not-events = deve ser uma lista de tipos de evento
import-not-headers = deve ser um JSON como { $example }
import-not-positive = deve ser um número inteiro maior que 0, só com dígitos
import-not-text = deve ser um texto, entre aspas
import-not-time = deve ser um horário como 2026-03-01T14:30:00Z
import-removed-since = corresponde ao webhook { $id }, que foi excluído ou alterado, e uma importação não traz nada de volta. Remova a linha, ou dê a ela um novo webhook_id para adicioná-la mesmo assim
import-rounded = foi arredondado por uma planilha: formate a coluna como texto
import-withheld = marca segredos que a exportação omitiu ({ $columns }): exporte de novo com --with-secrets, ou preencha-os e remova este campo

## Replays, cancellations and the feed

cancel-has-no-reason = não pode ser informado, pois uma entrega pendente não tem motivo
cancel-only-pending = deve ser pending, pois só entregas pendentes podem ser canceladas
cursor-overtaken = o feed foi restaurado para um ponto anterior a este cursor; recomece sem cursor
cursor-too-old = o cursor é mais antigo que o prazo de retenção, por isso podem faltar eventos; recomece sem cursor
erasure-needs-selector = é obrigatório, a menos que event_id ou account_id seja informado
erasure-cannot-be-stopped = um apagamento não pode ser interrompido
replay-needs-an-admin = Só um administrador pode reenviar o que foi cancelado ou anulado
replay-cancelled = ela foi cancelada ou seu evento foi anulado, então só um operador pode reenviá-la
replay-erased = seu evento foi apagado
replay-in-flight = há uma tentativa em andamento; reenvie quando ela terminar
replay-retracted = seu evento foi anulado por ser falso. Para enviá-la mesmo assim, reenvie-a sozinha com send_retracted (--send-retracted)
replay-webhook-deleted = o webhook desta entrega foi excluído
replay-withheld = há um cancelamento, uma anulação ou um apagamento em andamento que a abrange
retract-takes-event-filters = não pode ser informado ao anular, pois a anulação vale para eventos inteiros
too-many-at-once = Há requisições demais aguardando a vez. Envie menos de cada vez
too-many-exports = Já há { $number } exportações desta conta sendo baixadas. Espere uma terminar, ou cancele-a
too-many-replays = já há { $number } reenvios em andamento; interrompa um ou espere terminar
webhook-dialect-unknown = esta versão não conhece o dialeto { $name }, então não pode alterar este webhook

## Upgrading


## Dialetos e tipos de evento
as-given = { $text }
before-inicio = não pode ser anterior a inicio
chave-invalid = não é uma chave PIX: informe um CPF ou CNPJ com os dígitos verificadores corretos, um telefone como +5561988887777, um e-mail ou uma chave aleatória. Em uma planilha, formate a coluna como texto
chave-unused = não é usada com o dialeto e os eventos deste webhook
dialect-drops-events = Faltam nesta versão eventos que os seus webhooks recebem: { $items }. Mantenha-os no arquivo, ou altere antes esses webhooks
event-type-bad-name = deve ter até { $max } letras, dígitos e . _ - : /, e começar com letra ou dígito
event-type-built-in = pertence aos eventos do próprio pixhook
no-signature-to-rotate = Um webhook { $dialect } não tem segredo, pois suas requisições não são assinadas
one-event-only = deve ser apenas um neste dialeto; crie um webhook para cada
secret-unusable = não serve para este dialeto: { $cause }
secret-unused = não se aplica a um webhook { $dialect }, cujas requisições não são assinadas
shape-date = deve ser uma data, como 2026-12-25
shape-id = deve ser um texto de { $min } a { $max } letras e dígitos
shape-id-of-length = deve ser um texto de { $length } letras e dígitos
shape-list = deve ser uma lista
shape-money = deve ser um texto com duas casas decimais, como "30.00"
shape-text = deve ser um texto de no máximo { $max } caracteres
shape-time = deve ser um horário em RFC 3339, como 2026-12-25T12:00:00Z
type-is-offered = só pode ser false para um tipo de arquivo que ainda não foi oferecido
too-many-event-types = Pode haver no máximo { $max } tipos de evento próprios
warning-no-webhook = A conta tem webhooks, e nenhum deles recebe este evento
warning-callback-not-followed = O evento tem callback_url, e nenhum webhook que o recebe tem follows_callback_url
callback-https-required = Uma URL de retorno deve usar HTTPS, a menos que o webhook tenha allow_insecure
callback-unreadable = Este nó não consegue ler a URL de retorno do evento
warning-no-ordering-key = O evento não tem chave de ordenação; por isso, um webhook ordenado pode recebê-lo antes de um anterior. Informe uma ordering_key
warning-too-many-ids = O evento tem ids de pagamento demais, e uma busca o encontra apenas pelos primeiros { $max }
warning-not-chave = payload.chave não está em nenhum formato do DICT, então nenhum webhook pode ser cadastrado para ela
warning-not-number = payload.{ $name } não é um número, como os receptores da FyPay esperam
warning-not-object = payload.{ $name } não é um objeto, como os receptores da FyPay esperam
warning-not-text = payload.{ $name } não é um texto, como os receptores da FyPay esperam
webhook-twin = O webhook { $id } desta conta já recebe este evento, para a mesma chave se houver uma. Altere esse webhook

## People, links and mail

no-longer-an-admin = Você não é mais administrador, então nada foi alterado.
too-many-emails = pode ter no máximo { $max } endereços
network-widened = { $typed } foi guardado como { $network } e libera essa rede inteira
url-masked-password = tem *** no lugar da senha. Digite a senha de novo: ela só é mantida para o mesmo host
url-masked-query = tem *** no lugar de um valor da query. Digite o valor, ou escreva um *** verdadeiro como %2A%2A%2A
