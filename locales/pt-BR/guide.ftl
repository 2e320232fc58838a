### The portal's integration guide.

integration-guide = Guia de integração
guide-intro = O que o seu servidor recebe no dialeto { $dialect } e como ele deve responder.
guide-request = A requisição
guide-request-text = Cada evento é um POST para a URL do seu webhook. Este é um exemplo, com os cabeçalhos e os bytes exatos do corpo.
guide-verify = Verifique a origem
guide-unsigned = As requisições deste dialeto não têm assinatura. Exija o certificado de cliente do remetente ou dê ao webhook um cabeçalho personalizado que só você conheça.
guide-own-secret = O segredo (secret) é o que foi mostrado quando você adicionou o webhook.
guide-account-key = O segredo (secret) é a chave da sua conta, em Chave FyPay no menu.
guide-compute = Calcule isto a partir dos bytes brutos do corpo (body), antes de interpretá-los:
guide-template-notation = Este é um modelo Jinja: ~ junta textos e | passa um valor à função seguinte. Leia now, o horário do envio, nos cabeçalhos da requisição.
guide-compare = Compare o resultado em tempo constante e recuse a requisição se ele for diferente. Se vierem várias assinaturas, uma deve coincidir. Se um horário for assinado, recuse também o que tiver mais de 5 minutos.
guide-try-it = Teste o seu código com o exemplo acima. O segredo dele é
guide-answer = Responda
guide-success = Guarde o evento e responda { $statuses }. Qualquer outra resposta é uma falha, e redirecionamentos não são seguidos.
guide-timeout = Você tem { $time }.
guide-repeats = Um evento pode chegar duas vezes, ou antes de outro mais antigo.
guide-id-header = Uma repetição tem o mesmo cabeçalho { $name }, então ignore a que você já tratou.
guide-no-id-header = Uma repetição tem o mesmo corpo, então ignore aquela cujos IDs e status você já tratou.
guide-retries = Uma entrega que falha é repetida após, no mínimo, estas esperas. Depois da última tentativa, você pode reenviá-la aqui no portal.
guide-no-retries = Uma entrega que falha não é repetida. Você pode reenviá-la aqui no portal.
guide-wait = Espera anterior
guide-total-wait = Soma das esperas
